fast_p3:
  _target_: gpu_walsh.algorithms.FastP3
