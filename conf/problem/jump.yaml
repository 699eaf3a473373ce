_target_: gpu_walsh.problems.Jump
bits: 20
k: 3
