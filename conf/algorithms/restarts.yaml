restarts:
  _target_: gpu_walsh.algorithms.Restarts
  algorithm:
    _target_: gpu_walsh.algorithms.RHC
  after: 10000  # evaluations
  growth: 1.0
