"""Text, tables and figures, all made from an analysis. Only this layer prints."""
