vga:
  _target_: gpu_walsh.algorithms.VGA
  population: 50
  crossover: 0.9
  mutation: 0.005
  elite: ${.population}
