p3:
  _target_: gpu_walsh.algorithms.P3
