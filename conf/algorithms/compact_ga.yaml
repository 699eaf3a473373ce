compact_ga:
  _target_: gpu_walsh.algorithms.CompactGA
  population: 50
