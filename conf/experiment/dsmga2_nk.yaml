# @package _global_
# Yang, Cheong and Yu's Table 3. For the authors' files, add problem.path=FOLDER
defaults:
  - compare
  - override /problem: nk_paper
  - override /algorithms: [dsmga2, dsmga2_two_edge]

budget: 10000000
repeats: 2
pilots: 2
