# A box on or near the road, in the frame of the DetectedObjectArray that holds it.

# The tags that the follower knows by default. Anything else in the lane is an obstacle.
string SPEED_BUMP="SpeedBump"
string NPC_VEHICLE="NPCVehicle"

# With one of these tags the object is a stop line: its middle, the yaw of the traffic that it governs,
# and its width across the road.
string RED_LIGHT="RedLight"
string AMBER_LIGHT="AmberLight"
string GREEN_LIGHT="GreenLight"
string STOP_SIGN="StopSign"

int64 id  # the same from message to message
string tag

geometry_msgs/Pose pose         # of the centre
geometry_msgs/Vector3 velocity  # m/s over the ground, along the frame's axes, even if that frame moves
geometry_msgs/Vector3 size      # m: length, width and height; a height of 0 is unknown
