# @package _global_
# Yang, Cheong and Yu's Tables 1 and 2. For SATLIB's files, add problem.path=uf100/
defaults:
  - compare
  - override /problem: maxsat_paper
  - override /algorithms: [p3, fast_p3]

budget: 10000000
pilots: 0
