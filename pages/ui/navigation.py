"""The pages by name, which is also each one's address."""

from pathlib import Path

ICONS = {
    "learn": ":material/school:",
    "data": ":material/photo_library:",
    "sweep": ":material/show_chart:",
    "compare": ":material/leaderboard:",
    "neighbors": ":material/hub:",
    "metric": ":material/straighten:",
    "predict": ":material/label:",
    "papers": ":material/article:",
    "study": ":material/push_pin:",
}
UNLISTED = ("study",)
"""Pages that a link leads to, once they have something to show."""


def script(page: str) -> Path:
    return Path(__file__).parent.parent / f"{page}.py"
