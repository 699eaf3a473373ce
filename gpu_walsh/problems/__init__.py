"""Pools of functions: the data model, its builders, the generators and the optima."""
