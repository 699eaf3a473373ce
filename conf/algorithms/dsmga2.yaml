dsmga2:
  _target_: gpu_walsh.algorithms.DSMGA2
  population: null  # 4 per bit, and at least 64
