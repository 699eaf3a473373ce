defaults:
  - _self_
  - problem: walsh
  - algorithms: [cga, tga, ega, sga, vga, rhc, random]
  - experiment: characterize
  - launcher: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

functions: null  # 10,800 to characterize and 100 to compare; all of them for problem=files
repeats: 1
seed: 0
generations: null
budget: null
export: []
figures: null  # drawn, except for the jobs of a sweep

device: auto
threads: null  # all cores
batch: null  # chosen to suit the device
shards: 1
shard: 0

hydra:
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d_%H-%M-%S_%f}
  # Hydra would write .hydra/ before the job can check whose folder it is. The job writes config.yaml.
  output_subdir: null
  job:
    name: gpu-walsh
  callbacks:
    session:
      _target_: gpu_walsh.command.launch.Session
