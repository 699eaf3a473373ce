dsmga2:
  _target_: gpu_walsh.algorithms.DSMGA2
  population: auto  # searched for where there is a target; null is 4 per bit, and at least 64
