gomea:
  _target_: gpu_walsh.algorithms.GOMEA
