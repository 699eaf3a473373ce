"""Text, tables and figures, all made from a summary. Only this layer prints."""
