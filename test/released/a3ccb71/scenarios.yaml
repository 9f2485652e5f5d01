scenarios:
  - &parked
    name: a parked lorry
    speed: 6
    duration: 18
    roads: [{segments: [{straight: 30}, {arc: -40, radius: 90}]}]
    vehicles: [{station: 45, length: 9, width: 2.5}]
    set: {following.stop_gap: 5}
    conditions: {start_offset: 0.2, pose_noise: 0.005, detection_age: 0.15, seed: 3, chassis: {friction: 0.8}}
    expect:
      - {of: gap, min: 3}
      - {of: speed, max: 0.1, when: finally}
  - <<: *parked
    name: odometry drops out
    duration: 6
    events: [{at: 2, lasting: 3, odometry: stale}]
    expect: [{of: mode, says: fault, when: ever, after: 2, before: 5}]
