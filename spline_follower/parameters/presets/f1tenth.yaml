# A 1:10 F1TENTH car. Lengths are an eighth of a car's, and speeds and times about a third.
/**:
  ros__parameters:
    speed:
      max_speed: 8.0
      min_speed: 1.0
      accel_rate: 2.5
      max_jerk: 5.5
      throttle_gain: 0.4
    steering:
      look_ahead_base: 1.8
      look_ahead_speed_factor: 0.1
      crosstrack_gain: 1.2
    curvature:
      sample_span: 0.1
      brake_preview_distance: 6.0
    path:
      search_radius: 6.0
      end_of_path_threshold: 0.15
      max_deviation: 0.8
    speed_bump:
      slow_speed: 2.0
      scan_base: 2.0
      scan_speed_factor: 0.5
    following:
      stop_gap: 0.5
      min_follow_gap: 1.0
      time_gap: 0.5
      scan_base: 2.5
      scan_speed_factor: 0.9
    objects:
      lateral_margin: 0.05
      timeout: 0.6
    vehicle:
      wheelbase: 0.33
      front_overhang: 0.12
      rear_overhang: 0.12
      width: 0.3
      height: 0.25
      max_steering_angle: 0.42
      max_steering_rate: 3.2
      max_acceleration: 4.0
      brake_delay: 0.1
      steering_delay: 0.05
      steering_lag: 0.05
