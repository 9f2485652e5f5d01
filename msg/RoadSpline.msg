# One road: waypoints that the follower joins with a spline, driven from first to last.
# A message replaces the road of the same name; one with no points withdraws it.

std_msgs/Header header
string name

# Metres, in header.frame_id. Flat arrays read hundreds of times faster than Point[].
float64[] x
float64[] y
float64[] z  # may be empty

bool closed  # the last point joins the first
bool use_for_autopilot true

float64 speed_limit  # m/s on the whole road; 0 for none
# m/s at each point; may be empty. The vehicle reverses to a point whose speed is negative.
# The points must double back wherever the sign changes; if they do not, negative speeds set no limit.
float64[] speeds
