roads:
  - name: yard
    start: [5, -2]
    heading: 10
    speed_limit: 6
    segments: [{straight: 6}, {arc: -20, radius: 15}]
    speeds: [6, 4]
  - {name: gate, use_for_autopilot: false, closed: false, points: [[0, 9, 1], [3, 9, 1.2]]}
bumps:
  - {station: 7, length: 0.4}
vehicles:
  - station: 1
    road: gate
    tag: Forklift
    offset: 0.5
    speed: 1
    seen_within: 30
    appears_at: 2
    script: [{at: 3, after: 1, within: 20, speed: 0, acceleration: 1.5, offset: -1, duration: 2}]
