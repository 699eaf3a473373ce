"""Hydra's configs. docs/configuration.md describes the keys."""
