# @package _global_
experiment: characterize
generations: [30, 50, 100, 150]
