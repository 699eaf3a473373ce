random:
  _target_: gpu_walsh.algorithms.Random
