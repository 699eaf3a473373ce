"""The experiments: running them, and turning their runs into the summary that reports are made from."""
