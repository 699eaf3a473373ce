"""What was run or read. It knows nothing of the engine, or of files."""

from gpu_walsh.study.instances import Instances, Source
from gpu_walsh.study.runs import Runs
from gpu_walsh.study.study import MAX_ALGORITHMS, RunTable, Study

__all__ = ["MAX_ALGORITHMS", "Instances", "RunTable", "Runs", "Source", "Study"]
