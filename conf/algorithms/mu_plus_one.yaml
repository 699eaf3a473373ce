mu_plus_one:
  _target_: gpu_walsh.algorithms.MuPlusOne
  population: 10
  mutation: null  # 1 / bits
  crossover: 0.0
