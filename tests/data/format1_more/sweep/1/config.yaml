functions: 3
repeats: 1
seed: 0
generations: 2
budget: 150
export: []
figures: false
device: auto
threads: null
batch: null
shards: 1
shard: 0
problem:
  _target_: gpu_walsh.problems.NK
  bits: 12
  k: 4
  step: 3
  shuffle: false
algorithms:
  vga:
    _target_: gpu_walsh.algorithms.VGA
    population: 50
    crossover: 0.9
    mutation: 0.2
    elite: 50
experiment: characterize
