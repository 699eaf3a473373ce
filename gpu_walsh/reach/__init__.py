"""What a user's live object can reach: its code, its data, and the files that it reads."""

from gpu_walsh.reach.files import ABSENT, FilesRead, digest_of_file, watch_files
from gpu_walsh.reach.owners import is_ours
from gpu_walsh.reach.walk import LIBRARY, attributes_of, differing, functions_of, reached, restoring

__all__ = [
    "ABSENT",
    "LIBRARY",
    "FilesRead",
    "attributes_of",
    "differing",
    "digest_of_file",
    "functions_of",
    "is_ours",
    "reached",
    "restoring",
    "watch_files",
]
