"""Every key of a job, declared once with its default, its check and the experiments that take it.

To add a key, add a field in keys.py, name it in the signatures of api.py, and use it. The command has it at once.
"""

from gpu_walsh.options.declaring import Kind, Options
from gpu_walsh.options.keys import GROUPS, Execution, Questions, Sampling

__all__ = ["GROUPS", "Execution", "Kind", "Options", "Questions", "Sampling"]
