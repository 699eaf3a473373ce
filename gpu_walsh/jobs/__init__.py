"""Whole jobs, from a user's arguments to a report. Python calls them directly, and the command is one more caller."""
