# @package _global_
experiment: analyze
input: null
target: null  # the optimum, or else the best value found
deadline: null
baseline: null
total_budget: null
