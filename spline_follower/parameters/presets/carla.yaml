# A car behind CARLA's ROS bridge. The adapter replaces its size with what the bridge reports.
/**:
  ros__parameters:
    speed:
      max_speed: 14.0  # CARLA's towns are built for 50 km/h
    vehicle:
      odometry_offset: 1.35  # the body's centre
      max_steering_angle: 0.7
      max_steering_rate: 1.0
    control:
      rate: 20.0  # the bridge's tick
