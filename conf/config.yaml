defaults:
  - keys  # From gpu_walsh/options/keys.py, as is each kind of experiment.
  - _self_
  - problem: walsh
  - algorithms: [cga, tga, ega, sga, vga, rhc, random]
  - experiment: characterize
  - launcher: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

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
