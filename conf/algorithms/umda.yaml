umda:
  _target_: gpu_walsh.algorithms.UMDA
  population: 50
  elite: null  # half
