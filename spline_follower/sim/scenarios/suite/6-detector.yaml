# Flawed detectors: no phantom braking, and no hidden hazard.
scenarios:
  - &harmless
    name: a row of parked cars, noisy in place, size and heading
    speed: 14
    duration: 12
    conditions: {detection_noise: 0.1, size_noise: 0.1, heading_noise: 3, detection_range: 90}
    vehicles: [{station: 100, offset: -2.5}, {station: 107, offset: -2.5}, {station: 114, offset: -2.5},
               {station: 121, offset: -2.5}, {station: 128, offset: -2.5}, {station: 135, offset: -2.5}]
    expect: [{of: braking, max: 3.5}, {of: distance, min: 145, when: finally}]
  - {<<: *harmless, name: parked cars with a made-up sideways speed, conditions: {velocity_noise: 0.6},
     vehicles: [{station: 70, offset: 3.5}, {station: 110, offset: -3.5}, {station: 150, offset: 3.5}]}
  - {<<: *harmless, name: "oncoming cars, while our heading is 1° out", conditions: {heading_bias: -1, detection_range: 150},
     vehicles: [{station: 220, offset: 3.5, speed: -20}, {station: 340, offset: 3.5, speed: -20}]}
  - {<<: *harmless, name: a sign above the road, conditions: {gantries: [100]}, vehicles: [],
     expect: [{of: limit, says: max_speed}]}
  - &ghost
    name: a ghost in one frame
    speed: 25
    duration: 7
    conditions: {ghost_period: 4}
    expect: [{of: speed_over_top, min: -2.4}]  # 0.3 s of full braking
  - {<<: *ghost, name: a ghost bump in one frame, conditions: {ghost_period: 4, ghost_tag: SpeedBump}}
  - name: a lead with no velocity and a new id in every frame
    speed: 25
    duration: 20
    conditions: {velocity_gain: 0, new_ids: true, detection_noise: 0.1, missed_share: 0.2}
    vehicles: [{station: 90, speed: 20, script: [{at: 9, speed: 0, acceleration: 4}]}]
    expect: [{of: speed, min: 17, before: 9}, {of: gap, min: 2}, {of: speed, max: 0.3, when: finally}]
  - name: a stopped car that is reported to move, while our heading is 1° out
    speed: 20
    duration: 18
    conditions: {velocity_noise: 0.6, heading_bias: 1, detection_noise: 0.1}
    vehicles: [{station: 160, seen_within: 120}]
    expect: [{of: gap, min: 2}, {of: speed, max: 0.3, when: finally}]
  - name: a lead whose reported speed is half its true one
    speed: 20
    duration: 12
    conditions: {velocity_gain: 0.5}
    vehicles: [{station: 70, speed: 20}]
    expect: [{of: speed, min: 17}]
  - name: a pedestrian with no velocity crosses
    speed: 11
    duration: 14
    conditions: {velocity_gain: 0, detection_noise: 0.05}
    vehicles: [{station: 70, tag: Pedestrian, length: 0.5, width: 0.5, offset: -5, script: [{offset: 5, duration: 12}]}]
    expect: [{of: distance, min: 75, when: finally}]
