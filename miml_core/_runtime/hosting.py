"""What the command tells the dashboard, which runs in the same process."""

from dataclasses import dataclass
from typing import Any

UPLOAD_QUOTA_MB, UPLOAD_DAYS = 500, 30


@dataclass
class Hosting:
    """`start` is the set to open first: a catalog name, or a Dataset that every visitor gets.

    `algorithms` join those that Compare opens on.
    """

    start: Any = None
    algorithms: tuple[str, ...] = ()
    upload_quota_mb: int = UPLOAD_QUOTA_MB
    upload_days: int = UPLOAD_DAYS
    uploads_in_memory: bool = False


HOSTING = Hosting()
