# Flawed steering and odometry, wind, a person's hand, and local planners.
scenarios:
  - &straight
    name: a gust of 1.5 m/s^2 on a first straight, at 30 m/s
    speed: 30
    duration: 10
    events: [{at: 3, wind: 1.5, lasting: 5}]
    expect: [{of: faults, max: 0}, {of: speed_over_top, min: -3}]
  - {<<: *straight, name: a hand nudges the wheel at 15 m/s, speed: 15, events: [{at: 3, nudge: 1.5, lasting: 0.5}]}
  - {<<: *straight, name: a person drives while the follower is enabled, speed: 15, duration: 14,
     conditions: {start_offset: 0.4, pose_noise: 0.01}, events: [{at: 0, person: true, lasting: 8}]}
  - &bends
    name: play of 0.01 rad in the steering
    speed: 18
    from_rest: true
    duration: 24
    roads: [{segments: [{straight: 60}, {arc: 60, radius: 80}, {straight: 40}, {arc: -90, radius: 25}, {straight: 400}]}]
    conditions: {chassis: {steering_play: 0.01}}
    expect: [{of: error, max: 0.5}, {of: faults, max: 0}, {of: distance, min: 250, when: finally}]
  - {<<: *bends, name: a dead zone and coarse steps in the steering,
     conditions: {chassis: {steering_dead_zone: 0.005, steering_step: 0.003}}}
  - {<<: *bends, name: "exact odometry at 10 Hz, 0.25 s late", conditions: {odometry_period: 0.1, odometry_age: 0.25}}
  - {<<: *bends, name: "wheelspin, and a twist that reads 3% high", conditions: {wheelspin: 0.2, speed_error: 0.03}}
  - <<: *bends
    name: "odometry that drifts and jumps, hides its age, and is 1° out"
    conditions: {odometry_period: 0.1, odometry_age: 0.15, stamped_on_arrival: true, pose_noise: 0.02, pose_drift: 0.08,
                 pose_jump: 0.25, heading_bias: 1}
    expect: [{of: faults, max: 0}, {of: distance, min: 250, when: finally}]
  - {<<: *bends, name: a wet road of which the follower is not told, conditions: {chassis: {friction: 0.5}},
     expect: [{of: faults, max: 0}, {of: distance, min: 230, when: finally}]}
  - {<<: *bends, name: a local planner's path from abreast of the vehicle, planner: {length: 120},
     conditions: &drifting {pose_drift: 0.02, chassis: {steering_offset: 0.01}},
     expect: &on_the_line [{of: error, max: 0.25}, {of: emergencies, max: 0}, {of: distance, min: 250, when: finally}]}
  - {<<: *bends, name: a local planner's path from the vehicle, planner: {length: 120, from_vehicle: true},
     conditions: *drifting, expect: *on_the_line}
  - name: friction is set from 0.8 to 0.3 in a bend
    speed: 25
    duration: 16
    roads: [{segments: [{straight: 60}, {arc: 170, radius: 140}]}]
    events: [{at: 5, set: {curvature.lateral_friction: 0.3}}]
    expect: [{of: faults, max: 0}, {of: speed, max: 18, when: finally}]
  - name: "slow bends, on stiff tyres, with steering that gives a quarter less"
    speed: 2
    grows: true
    duration: 30
    conditions: {chassis: {steering_gain: 0.75, front_stiffness: 2000, rear_stiffness: 2000}}
    roads: [{segments: [{straight: 5}, {arc: 90, radius: 10}, {straight: 8}, {arc: -90, radius: 10}, {straight: 50}]}]
    expect: [{of: error, max: 0.85}, {of: error, max: 0.15, from_station: 30}]
  - name: a heading that is 23° out
    speed: 5
    from_rest: true
    duration: 30
    conditions: {heading_bias: 23}
    expect: [{of: error, max: 4}, {of: error, max: 0.3, when: finally}]
  - name: a heading that is 90° out
    speed: 5
    from_rest: true
    duration: 8
    conditions: {heading_bias: 90}
    expect: [{of: error, max: 3}, {of: reason, says: heading, when: finally}, {of: speed, max: 0.01, when: finally}]
  - name: a pose once a second
    speed: 10
    from_rest: true
    duration: 14
    set: {control.odometry_timeout: 0.5}
    conditions: {odometry_period: 1}
    expect: [{of: reason, says: too seldom, after: 3}, {of: speed, max: 0.01, after: 6}]
  - name: the pose jumps 8 m off the road in a bend, and back
    speed: 15
    duration: 16
    roads: [{segments: [{straight: 30}, {arc: 120, radius: 100}]}]
    events: [{at: 4, pose_shift: 8}, {at: 10, pose_shift: -8}, {at: 12, enabled: true}]
    expect:
      - {of: error, max: 0.3, before: 12}
      - {of: reason, says: ~/enable, after: 4.9, before: 11.9}  # for 0.25 s, at any size, it may be one bad fix
      - {of: speed, max: 0.01, after: 9, before: 12}
      - {of: speed, min: 2, when: finally}
