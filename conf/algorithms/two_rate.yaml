two_rate:
  _target_: gpu_walsh.algorithms.TwoRate
  offspring: 10
