_target_: gpu_walsh.problems.Walsh
bits: 48
terms: 48  # at most
