dsmga2_two_edge:
  _target_: gpu_walsh.algorithms.DSMGA2TwoEdge
  population: null  # 4 per bit, and at least 64
