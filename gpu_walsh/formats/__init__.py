"""Files that are read and written: problems, run tables, IOHprofiler logs, and results folders."""
