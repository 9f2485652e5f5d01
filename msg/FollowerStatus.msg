# What the follower is doing, and why. Every number is finite; one that does not apply now is 0.

string DRIVING="driving"
string EMERGENCY="emergency"
string WAITING="waiting"
string ARRIVED="arrived"
string DISABLED="disabled"
string FAULT="fault"

std_msgs/Header header
string mode
string reason      # one sentence: why the vehicle is going this fast, or is stopped
string[] warnings  # doubtful parameters, doubtful wiring and refused roads
bool enabled       # as last set through ~/enable

string limit            # the name of the lowest speed limit
string[] limit_names    # every limit that applies now
float64[] limit_speeds  # m/s, in the same order
float64 target_speed    # m/s

bool has_road
string road
float64 station            # m along the road, of the rear axle
float64 cross_track_error  # m; left of the road is positive
float64 heading_error      # rad; the road's direction less the vehicle's

bool has_lead
int64 lead_id
float64 gap  # m, bumper to bumper, to the nearest thing in the lane

# What has been learned of the steering. Each has the name and unit of a vehicle.* parameter.
# ~/status/learned has these and the rest: steering_play, throttle_gain, brake_gain, brake_delay and drag.
float64 steering_offset
float64 steering_gain
float64 understeer
float64 side_slip
float64 steering_delay
float64 steering_lag
