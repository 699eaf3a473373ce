"""Loops that make runs, look at them, and choose what to run next."""
