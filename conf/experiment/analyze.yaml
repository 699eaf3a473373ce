# @package _global_
experiment: analyze
input: null
target: null  # the optimum, or else the best value found
deadline: null
baseline: null
total_budget: null
maximize: null  # for an input that does not show its direction
columns:  # your own names for the columns of a CSV table
  algorithm: null
  instance: null
  repeat: null
  evaluations: null
  solved: null
  converged: null
  best: null
  optimum: null
  problem: null
  dimension: null
