annealing:
  _target_: gpu_walsh.algorithms.Annealing
  temperature: null  # at the start, in the problem's units; by default from the instance
  cooling: 0.17  # the last temperature as a share of the first
