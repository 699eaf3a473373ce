_target_: gpu_walsh.problems.OneMax
bits: 100
