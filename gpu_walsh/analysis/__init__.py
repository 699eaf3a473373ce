"""From datasets to typed results. Every verdict is decided here, and none is worded here."""
