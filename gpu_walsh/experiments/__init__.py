"""From problems and algorithms to a study. Only the runs that a store lacks are made."""
