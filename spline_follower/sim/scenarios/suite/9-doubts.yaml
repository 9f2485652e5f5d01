# What is unknown or in doubt is not taken as clear.
scenarios:
  - name: an emergency, with a cautious figure for the friction
    speed: 20
    duration: 11
    set: {curvature.lateral_friction: 0.4}
    conditions: {chassis: {friction: 0.9}}
    vehicles: [{station: 75, seen_within: 44}]
    expect: [{of: speed, max: 0.3, when: finally}]
  - name: a stopped car, and a detector that sees 45 m and does not say so
    speed: 30
    from_rest: true
    duration: 22
    conditions: {detection_range: 45, states_range: false}
    vehicles: [{station: 150}]
    expect: [{of: reason, says: objects.range, when: ever}, {of: gap, min: 2}, {of: speed, max: 0.3, when: finally}]
  - name: a stopped car round a blind bend
    speed: 20
    duration: 17
    conditions: {detection_range: 150, start_speed: 12}
    roads: [{segments: [{straight: 40}, {arc: 100, radius: 90}]}]
    vehicles: [{station: 140, seen_within: 36}]
    expect: [{of: limit, says: sight, when: ever}, {of: gap, min: 2}]
  - name: a person ahead, and a detector that starts late
    speed: 10
    from_rest: true
    duration: 6
    set: {objects.required: true}
    events: [{at: 0, lasting: 4, detections: stale}]
    vehicles: [{station: 12, tag: Pedestrian, length: 0.5, width: 0.5}]
    expect: [{of: speed, max: 0.01, before: 4}, {of: mode, says: waiting, before: 3.9}]
  - name: a person on a bump
    speed: 10
    duration: 10
    bumps: [{station: 45}]
    vehicles: [{station: 45, tag: Pedestrian, length: 0.5, width: 0.5}]
    expect: [{of: gap, min: 2}]
  - &red
    name: a red light that leaves the camera's view
    speed: 12
    duration: 14
    lights: [{station: 60}]
    events: [{at: 3, lasting: 20, lights: hidden}]
    expect: [{of: line_gap, min: 0, max: 1, when: finally}]
  - {<<: *red, name: a red light that is taken for green now and then,
     events: [{at: 3, lasting: 0.3, lights: green}, {at: 5, lasting: 0.2, lights: green}, {at: 12, lasting: 0.3, lights: green}]}
  - name: a green light that is taken for red in one frame
    speed: 14
    duration: 5
    lights: [{station: 55, cycle: {red: 0}}]
    events: [{at: 2, lasting: 0.1, lights: red}]
    expect: [{of: braking, max: 1.5}, {of: speed, min: 13}]
