fast_ga:
  _target_: gpu_walsh.algorithms.FastGA
  exponent: 1.5
