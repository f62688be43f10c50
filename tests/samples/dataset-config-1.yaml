version: 1
seed: 5
shuffle: true
domains:
  blocksworld:
    - {init: stack, goal: [tower, on_table], size: [3, 8], count: 4}
    - {init: invert, goal: invert, size: 6, count: 2}
splits:
  train: 0.75
  validation: 0.25
  test:
    - {domain: blocksworld, init: invert, goal: invert}
    - {objects: [8, 100], propositions: [0, 100]}
