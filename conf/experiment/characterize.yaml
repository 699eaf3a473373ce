# @package _global_
experiment: characterize
generations: [30, 50, 100, 150]
suite: null  # pbo, linkage, a YAML file or a folder, in place of the problem
sizes: null  # for pbo and linkage; by default 100 bits
margin: 0.05  # for functions=auto: a win rate this close to 50% counts as equal
cap: 5000  # for functions=auto: the most instances or repeats
