"""IOHprofiler's logs. A .json or .info file lists the runs, and a .dat file holds their rows."""
