_target_: gpu_walsh.problems.MaxCut
bits: 100
density: 0.1
signed: false  # weights of ±1
