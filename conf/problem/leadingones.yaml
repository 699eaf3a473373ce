_target_: gpu_walsh.problems.LeadingOnes
bits: 100
