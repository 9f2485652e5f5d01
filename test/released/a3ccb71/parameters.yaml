/**:
  ros__parameters:
    speed:
      max_speed: 3.5
      min_speed: 1.0
      accel_rate: 2.5
      decel_rate: 0.5
      max_jerk: 5.5
      throttle_gain: 0.4
      coast_deadzone: 0.05
    steering:
      look_ahead_base: 1.8
      look_ahead_speed_factor: 0.1
      max_yaw_delta: 0.698
      heading_weight: 0.7
      heading_weight_on_sharp_curve: 0.3
      sharp_curve_sensitivity: 3.0
      sharp_curve_look_ahead_scale: 0.5
      crosstrack_gain: 1.2
      learning: true
    curvature:
      lateral_friction: 0.8
      grip_usage: 0.6
      sample_span: 0.1
      brake_preview_distance: 6.0
    path:
      search_radius: 6.0
      end_of_path_threshold: 0.15
      max_deviation: 0.8
    speed_bump:
      tag: "SpeedBump"
      slow_speed: 2.0
      scan_base: 2.0
      scan_speed_factor: 0.5
    following:
      tag: "NPCVehicle"
      stop_gap: 0.5
      min_follow_gap: 1.0
      time_gap: 0.5
      scan_base: 2.5
      scan_speed_factor: 0.9
    objects:
      lateral_margin: 0.05
      ignored_tags: ["Leaf", "Fog"]
      timeout: 0.6
    vehicle:
      wheelbase: 0.33
      front_overhang: 0.12
      rear_overhang: 0.12
      width: 0.3
      odometry_offset: 0.0
      max_steering_angle: 0.42
      max_steering_rate: 3.2
      max_acceleration: 4.0
      max_deceleration: 8.0
      brake_delay: 0.1
      steering_delay: 0.05
      steering_lag: 0.05
      steering_gain: 1.0
      steering_offset: 1.0e-05
      understeer: 0.0
      side_slip: 0.004
    control:
      rate: 50.0
      odometry_timeout: 0.5
    debug:
      log_commands: true
