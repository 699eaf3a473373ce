functions: 4
repeats: 1
seed: 0
generations: 2
budget: 150
export: []
figures: null
device: auto
threads: 1
batch: 2
shards: 1
shard: 0
problem:
  _target_: gpu_walsh.problems.NK
  bits: 12
  k: 4
  step: 3
  shuffle: false
algorithms:
  rhc:
    _target_: gpu_walsh.algorithms.RHC
    population: 1
    elite: 1
  vga:
    _target_: gpu_walsh.algorithms.VGA
    population: 50
    crossover: 0.9
    mutation: 0.005
    elite: 50
experiment: characterize
