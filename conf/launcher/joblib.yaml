# @package _global_
# One machine. Each job gets a GPU of its own, or an equal share of the cores.
defaults:
  - override /hydra/launcher: joblib
