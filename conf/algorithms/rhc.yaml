rhc:
  _target_: gpu_walsh.algorithms.RHC
  population: 1
  elite: 1
