_target_: gpu_walsh.problems.PBO
function: 1  # to 25
bits: 100
