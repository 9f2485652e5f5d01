# The car of worlds/car.sdf, behind the Gazebo adapter.
/**:
  ros__parameters:
    speed_bump:
      slow_speed: 3.0  # it has no springs
    vehicle:
      max_steering_angle: 0.514  # Gazebo's steering_limit of 0.6 gives atan(sin 0.6)
      max_steering_rate: 1.5
      brake_delay: 0.1
      steering_delay: 0.03
      side_slip: 0.0014
