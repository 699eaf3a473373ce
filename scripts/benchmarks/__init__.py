"""The sections of scripts/benchmark, and the peers that they run."""
