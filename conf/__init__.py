"""Hydra's configs. docs/reference/configuration.md describes the keys."""
