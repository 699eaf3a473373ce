# @package _global_
experiment: scale
sizes: null  # as in [25,50,100,200]
budget: null  # 1e7
target: null  # the optimum
