# @package _global_
experiment: compare
budget: null  # 1e6; on problem=walsh, 1e5
target: null  # the optimum
deadline: null  # the three presets
baseline: null  # the target
total_budget: null  # 1e9
pilots: null  # enough for the presets
suite: null  # pbo, linkage, a YAML file or a folder, in place of the problem
sizes: null  # for pbo and linkage; by default 100 bits
margin: 0.05  # for functions=auto: a win rate this close to 50% counts as equal
cap: 5000  # for functions=auto: the most instances or repeats
