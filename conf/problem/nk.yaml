_target_: gpu_walsh.problems.NK
bits: 100
k: 4
step: 3
shuffle: false
