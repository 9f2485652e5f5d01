# All that has been learned of the vehicle. It is sent with each FollowerStatus, under the same header.

std_msgs/Header header
string[] names    # each is the name of a vehicle.* parameter, such as brake_gain
float64[] values  # in that parameter's unit, in the same order
