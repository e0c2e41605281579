"""For a program that runs the library's work for others, as the dashboard does.

It has the caches and their keys, the watch that follows and stops work, the data folder, and the
way to draw a view for a web page.
"""

from miml_core._runtime.dashboard import drawing
from miml_core._runtime.files import data_dir
from miml_core._runtime.keys import key_of
from miml_core._runtime.limits import UPLOAD_QUOTA_MB, describe_limits
from miml_core._runtime.processes import Processes
from miml_core._runtime.progress import Estimate, Stopped, Watch
from miml_core._runtime.workspace import PUBLIC, Workspace, process_workspace

__all__ = [
    "PUBLIC",
    "UPLOAD_QUOTA_MB",
    "Estimate",
    "Processes",
    "Stopped",
    "Watch",
    "Workspace",
    "data_dir",
    "describe_limits",
    "drawing",
    "key_of",
    "process_workspace",
]
