one_plus_one:
  _target_: gpu_walsh.algorithms.OnePlusOne
  mutation: null  # 1 / bits
  offspring: 1
  always_flip: false  # true never evaluates an unchanged child
