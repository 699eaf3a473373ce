# @package _global_
# A Slurm job array. Add hydra.launcher.partition=NAME; for CPU nodes, hydra.launcher.gpus_per_node=null.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    gpus_per_node: 1
    cpus_per_task: 4
    mem_gb: 16
    timeout_min: 120
    max_num_timeout: 100  # A job that runs out of time goes back in the queue, and resumes.
