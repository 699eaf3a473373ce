ega:
  _target_: gpu_walsh.algorithms.EGA
  population: 50
  crossover: [0.5, 1.0]  # self-adaptive within these ranges
  mutation: [0.001, 0.05]
  elite: ${.population}
