# @package _global_
experiment: compare
budget: null  # 1e6; on problem=walsh, 1e5
target: null  # the optimum
deadline: null  # the three presets
baseline: null  # the target
total_budget: null  # 1e9
pilots: null  # enough for the presets
