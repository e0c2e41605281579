"""One running server: what `miml app` was told, and what its visitors share."""

from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from miml_core._runtime.limits import UPLOAD_QUOTA_MB
from miml_core.datasets import Dataset
from miml_core.visitors import Storage
from pages.server.jobs import JobBoard


@dataclass(frozen=True)
class Tab:
    """A browser's tab. `uploads` holds its files that are not yet stored as a set."""

    browser: str
    id: str
    uploads: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Server:
    """`start` is the set to open first: a catalog name, or a Dataset that every visitor gets.

    `algorithms` join those that Compare opens on, and `distance` stands in for each set's own.
    `closed` has, by Streamlit's session, each tab that has lost its connection, and when.
    """

    start: "str | Dataset | None" = None
    algorithms: tuple[str, ...] = ()
    distance: str | None = None
    upload_quota_mb: float = UPLOAD_QUOTA_MB
    upload_days: int | None = None
    uploads_in_memory: bool = False
    board: JobBoard = field(default_factory=JobBoard)
    storage: Storage = field(init=False)
    closed: dict[str, tuple[Tab, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        storage = Storage(self.upload_quota_mb, self.upload_days, self.uploads_in_memory)
        object.__setattr__(self, "storage", storage)

    def open_tab(self, session: str, tab: Tab) -> None:
        self.board.open_tab(tab.browser, tab.id)
        self.closed.pop(session, None)

    def close_tab(self, session: str, tab: Tab) -> None:
        self.board.close_tab(tab.browser, tab.id)
        self.closed[session] = tab, monotonic()
