sga:
  _target_: gpu_walsh.algorithms.SGA
  population: 50
  mutation: 0.005
  elite: 5
