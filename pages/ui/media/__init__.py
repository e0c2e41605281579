"""How a bag is drawn. Pages ask the set's medium, and never test for pictures."""

from miml_core.datasets import Dataset
from miml_core.work import Workspace
from pages.ui.media.documents import PassageMedium, TextMedium
from pages.ui.media.medium import Medium
from pages.ui.media.pictures import PictureMedium, RegionMedium
from pages.ui.media.thumbnails import LARGE


def medium_of(data: Dataset, workspace: Workspace, pixels: int = LARGE) -> Medium:
    """Thumbnails are kept in `workspace`, and so go when its set does."""
    if data.pictures is not None and data.passages is None:
        return (PictureMedium if data.regions is None else RegionMedium)(data, workspace, pixels)
    if data.texts is not None:
        return (TextMedium if data.passages is None else PassageMedium)(data, workspace)
    return Medium(data, workspace)
