"""From problems and algorithms to a dataset. Only the runs that a store lacks are made."""
