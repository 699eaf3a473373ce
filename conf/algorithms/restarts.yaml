restarts:
  _target_: gpu_walsh.algorithms.Restarts
  algorithm:
    _target_: gpu_walsh.algorithms.RHC
  after: null  # evaluations; by default, when it retires
  growth: 1.0
