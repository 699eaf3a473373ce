_target_: gpu_walsh.problems.MaxSat
bits: 50
ratio: 4.27
