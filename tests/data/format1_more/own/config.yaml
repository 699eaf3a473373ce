functions: 3
repeats: 1
seed: 0
generations: 2
budget: 150
export: latex
figures: false
device: auto
threads: null
batch: null
shards: 1
shard: 0
problem:
  _target_: own.MyTrap
  bits: 10
  k: 5
  shuffle: false
algorithms:
  vga:
    _target_: gpu_walsh.algorithms.VGA
    population: 50
    crossover: 0.9
    mutation: 0.005
    elite: 50
  mine:
    _target_: own.Mine
    mutation: 0.1
experiment: characterize
