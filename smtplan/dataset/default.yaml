# The configuration that `smtplan dataset generate` uses when it is given none.
version: 1
seed: 0

# Each item pairs every start with every goal that goes with it, and draws up to `count` problems for
# each pair. A problem gives four rows. Most tasks run out of different problems before `count`.
domains:
  blocksworld:
    - {size: [2, 30], count: 1300}
    - {size: [31, 60], count: 250}
  gripper:
    - {size: [3, 25], count: 550}
    - {size: [26, 40], count: 250}
  floor-tile:
    - {size: [2, 40], count: 500}
    - {size: [41, 100], count: 100}

# The test split holds tasks, and a whole domain, that training never sees.
splits:
  train: 0.97
  validation: 0.03
  test:
    - {domain: blocksworld, goal: [swap, invert]}
    - {domain: gripper, goal: [swap, juggle, drop_and_pickup, focus_min]}
    - {domain: floor-tile}
