"""One class for each kind of job, and `run`, which carries any of them out."""
