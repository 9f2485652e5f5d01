# Paths with cusps.
scenarios:
  - &manoeuvre
    name: a three-point turn
    from_rest: true
    grows: true
    duration: 42
    set: {path.end_of_path_threshold: 0.2}
    roads: [{segments: [{straight: 4}, {arc: 60, radius: 7}, {arc: 60, radius: 7, reverse: true},
                        {arc: 60, radius: 7}, {straight: 6}]}]
    expect:
      - {of: error, max: 0.15}
      - {of: speed, max: -1, when: ever}
      - {of: mode, says: arrived, when: finally}
      - {of: road_left, min: 0, max: 1, when: finally}
      - {of: yaw_error, max: 3, when: finally}
  - <<: *manoeuvre
    name: reversing into a bay
    duration: 32
    roads: [{segments: [{straight: 12}, {arc: 90, radius: 7, reverse: true}, {straight: 5, reverse: true}]}]
  - name: an obstacle behind, in reverse
    from_rest: true
    duration: 22
    roads: [{segments: [{straight: 50, reverse: true}]}]
    vehicles: [{station: 20, tag: Bin, length: 1, width: 1}]
    expect: [{of: gap_over_stop_gap, min: -0.5, max: 0.5, when: finally}, {of: reason, says: "'Bin'", when: finally}]
