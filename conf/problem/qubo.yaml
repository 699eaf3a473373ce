_target_: gpu_walsh.problems.QUBO
bits: 100
density: 0.1
