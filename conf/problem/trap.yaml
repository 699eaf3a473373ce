_target_: gpu_walsh.problems.Trap
bits: 100
k: 5
shuffle: false
