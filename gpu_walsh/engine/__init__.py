"""Runs algorithms on pools, in batches, and keeps the books."""
