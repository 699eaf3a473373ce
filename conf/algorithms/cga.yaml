cga:
  _target_: gpu_walsh.algorithms.CGA
  population: 50
  crossover: 0.9
  mutation: 0.005
  elite: 1  # only recorded
