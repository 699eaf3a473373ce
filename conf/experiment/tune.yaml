# @package _global_
experiment: tune
space: null  # as in {mutation:[1e-4,0.2],population:[10,400]}
settings: 256
budget: null  # 7,550
repeats: null  # enough for 500 held-out runs
