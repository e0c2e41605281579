"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with what is being done and the share finished. It may raise to abandon the work."""


def silent(task: str, share: float) -> None:
    """The default: report nothing."""
