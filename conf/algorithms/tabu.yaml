tabu:
  _target_: gpu_walsh.algorithms.Tabu
  tenure: null  # from the length
