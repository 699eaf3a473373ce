tga:
  _target_: gpu_walsh.algorithms.TGA
  population: 50
  crossover: 0.9
  mutation: 0.005
  elite: 1
