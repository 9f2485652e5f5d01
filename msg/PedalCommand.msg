# The tick's command, for a vehicle that takes pedals.

std_msgs/Header header
float64 throttle  # 0 to 1
float64 brake     # 0 to 1
float64 steer     # -1 to 1, as a share of full lock; left is positive
bool reverse      # the gear, which changes only at rest
