# Pedals that are not what the parameters say, hills, and handovers.
scenarios:
  - &weak
    name: brakes a third as strong as stated, and a stopped car seen from 150 m
    speed: 18
    duration: 26
    conditions: {chassis: {brake_gain: 0.34, pedal_lag: 0.15}}
    vehicles: [{station: 180, seen_within: 150}]
    expect:
      - {of: gap_over_stop_gap, min: -0.5, max: 0.5, when: finally}
      - {of: speed, max: 0.1, when: finally}
  - {<<: *weak, name: weak brakes on a 10% descent, speed: 22, duration: 24,
     conditions: {grade: -0.1, chassis: {brake_gain: 0.62}}}
  - name: throttle and brakes three times as strong as stated
    speed: 12
    from_rest: true
    duration: 24
    conditions: {chassis: {throttle_gain: 3, brake_gain: 3}}
    vehicles: [{station: 150}]
    expect:
      - {of: speed_over_top, max: 0.5}
      - {of: gap_over_stop_gap, min: -0.5, max: 0.5, when: finally}
      - {of: stops, max: 1}
  - name: a throttle a third as strong as stated
    speed: 8
    from_rest: true
    duration: 20
    conditions: {chassis: {throttle_gain: 0.34}}
    expect: [{of: speed_over_top, max: 0.3}, {of: speed_over_top, min: -0.2, after: 17}]
  - name: late and weak brakes before a hairpin
    speed: 20
    duration: 20
    conditions: {chassis: {brake_gain: 0.5, brake_delay: 0.5, pedal_lag: 0.2}}
    roads: [{segments: [{straight: 170}, {arc: 180, radius: 12}, {straight: 300}]}]
    expect: [{of: grip_share, max: 0.8}, {of: distance, min: 205, when: finally}]
  - name: a detector that sees 40 m, as objects.range says
    speed: 30
    from_rest: true
    duration: 26
    set: {objects.range: 40}
    conditions: {detection_range: 40}
    vehicles: [{station: 190}]
    expect: [{of: gap, min: 2}, {of: speed, min: 10, when: ever}, {of: speed, max: 0.1, when: finally}]
  - name: disabled at 25 m/s in a bend that takes most of the grip
    speed: 25
    duration: 16
    conditions: {chassis: {friction: 0.8}}
    roads: [{segments: [{straight: 60}, {arc: 170, radius: 140}]}]
    events: [{at: 5, enabled: false}]
    expect: [{of: grip_share, max: 1}, {of: speed, max: 1, when: finally}]
  - name: enabled while a person drives at 25 m/s
    speed: 25
    duration: 12
    events: [{at: 0, enabled: false, person: true, lasting: 6}, {at: 6, enabled: true}]
    expect: [{of: speed_over_top, min: -1, max: 0.3}, {of: faults, max: 0}]
  - name: held back for 10 s, and let go
    speed: 2
    from_rest: true
    duration: 18
    events: [{at: 0, held: true, lasting: 10}]
    expect:
      - {of: reason, says: odometry shows none, when: finally, before: 10}
      - {of: speed_over_top, max: 0.15}
      - {of: speed_over_top, min: -0.2, when: finally}
  - name: a start on a 10% climb
    speed: 8
    from_rest: true
    duration: 8
    conditions: {grade: 0.1, start_station: 10}
    expect: [{of: rolled_back, max: 0.2}, {of: speed, min: 5, when: finally}]
  - name: a cruise down 4%, where the brake is barely needed
    speed: 12
    duration: 20
    conditions: {grade: -0.04}
    expect: [{of: speed_over_top, min: -0.2, max: 0.2, after: 10}, {of: pedal_changes, max: 0, after: 15}]
  - name: a motor that does not turn under 0.5 m/s, at an open road's end
    speed: 5
    duration: 14
    conditions: {chassis: {min_speed: 0.5}}
    roads: [{segments: [{straight: 25}]}]
    expect: [{of: road_left, min: 0}, {of: mode, says: arrived, when: finally}]
