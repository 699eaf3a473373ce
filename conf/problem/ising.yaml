_target_: gpu_walsh.problems.Ising
bits: 100  # a square
