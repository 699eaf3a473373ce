_target_: gpu_walsh.problems.LABS
bits: 32
