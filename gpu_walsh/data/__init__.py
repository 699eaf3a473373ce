"""What was run or read. It knows nothing of the engine, or of files."""

from gpu_walsh.data.dataset import Dataset, RunTable
from gpu_walsh.data.instances import Instances, Source
from gpu_walsh.data.runs import Runs

__all__ = ["Dataset", "Instances", "RunTable", "Runs", "Source"]
