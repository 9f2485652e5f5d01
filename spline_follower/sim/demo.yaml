# The demo: a loop with a chicane and a hairpin, a speed bump, a traffic light, and a vehicle that stops and goes.
roads:
  - name: demo
    segments:
      - {straight: 200}
      - {arc: 90, radius: 40}
      - {straight: 30}
      - {arc: 90, radius: 25}
      - {arc: -45, radius: 30}
      - {arc: 90, radius: 30}
      - {arc: -45, radius: 30}
      - {straight: 160.147186}
      - {arc: 90, radius: 15}
      - {straight: 35}
      - {arc: 90, radius: 45}
    closed: true
bumps:
  - {station: 130}
lights:
  - {station: 280, cycle: {red: 36, green: 60}}
vehicles:
  - station: 340
    script:
      - {within: 45, speed: 7}
      - {after: 22, speed: 0, acceleration: 2.5}
      - {after: 10, speed: 8}
  - {station: 70, offset: 3.5}  # parked in the next lane
