_target_: gpu_walsh.problems.Bounded
bits: 48
order: 3
terms: null  # as many as bits
