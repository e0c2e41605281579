"""How a bag is drawn. Pages ask the set's medium, and never test for pictures."""

from miml_core._runtime.workspace import Workspace
from miml_core.datasets import Dataset
from miml_core.views.cards.documents import PassageMedium, TextMedium
from miml_core.views.cards.medium import Medium
from miml_core.views.cards.pictures import PictureMedium, RegionMedium
from miml_core.views.cards.sounds import SoundMedium, WindowMedium
from miml_core.views.cards.thumbnails import LARGE

# By medium: the class for a set that knows where its instances lie, and for one that does not.
_DRAWN_BY: dict[str, tuple[type[Medium], type[Medium]]] = {
    "vectors": (Medium, Medium),
    "pictures": (RegionMedium, PictureMedium),
    "texts": (PassageMedium, TextMedium),
    "sounds": (WindowMedium, SoundMedium),
}


def medium_of(data: Dataset, workspace: Workspace, pixels: int = LARGE) -> Medium:
    """Thumbnails are kept in `workspace`, and so go when its set does."""
    return _DRAWN_BY[data.media.name][data.media.places is None](data, workspace, pixels)
