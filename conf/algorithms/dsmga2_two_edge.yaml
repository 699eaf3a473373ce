dsmga2_two_edge:
  _target_: gpu_walsh.algorithms.DSMGA2TwoEdge
  population: auto  # searched for where there is a target; null is 4 per bit, and at least 64
