# Lights and stop signs. A cycle runs red, green, amber. To run a red light or a sign fails any scenario.
scenarios:
  - name: a red light, and then green
    speed: 14
    duration: 26
    lights: [{station: 120, cycle: {red: 20}}]
    expect:
      - {of: line_gap, min: 0, max: 1, after: 18, before: 20}
      - {of: reason, says: Stopped at a red light, after: 18, before: 19.9}
      - {of: braking, max: 3.5}
      - {of: commanded_speed, min: 0.1, when: ever, after: 20, before: 21}
      - {of: line_gap, max: -10, when: finally}
  - name: amber, with room to stop
    speed: 14
    duration: 14
    lights: [{station: 104, cycle: {red: 20, green: 3, amber: 3, start: 20}}]  # amber from 58 m
    expect: [{of: line_gap, min: 0, max: 1, when: finally}, {of: braking, max: 4}, {of: emergencies, max: 0}]
  - name: amber, too near to stop
    speed: 14
    duration: 8
    lights: [{station: 61, cycle: {red: 20, green: 3, amber: 3, start: 20}}]  # amber from 15 m
    expect: [{of: speed, min: 13}]
  - name: a stop sign
    speed: 10
    duration: 20
    stop_signs: [{station: 60}]
    expect:
      - {of: reason, says: Stopped at a stop sign, when: ever}
      - {of: stops, min: 1, max: 1, when: finally}
      - {of: line_gap, max: -10, when: finally}
  - name: a red light for the next lane
    speed: 14
    duration: 7
    lights: [{station: 60, offset: 3.5}]
    expect: [{of: speed, min: 13}]
