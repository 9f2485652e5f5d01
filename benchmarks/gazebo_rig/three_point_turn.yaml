roads:
  - segments:
      - {straight: 4}
      - {arc: 60, radius: 5.5}
      - {arc: 60, radius: 5.5, reverse: true}
      - {arc: 60, radius: 5.5}
      - {straight: 8}
