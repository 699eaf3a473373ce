"""Where runs are kept, under all that they depend on: in memory, or in a results folder (docs/reference/results.md)."""
