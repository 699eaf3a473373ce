"""The largest job. Each limit is far above what anybody brings."""

MAX_ALGORITHMS = 200
MAX_BUDGET = 10**12
MAX_FUNCTIONS = 100_000_000
MAX_PROBLEMS = 2000
MAX_REPEATS = 1_000_000
MAX_SETTINGS = 10_000
