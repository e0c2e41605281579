"""The published feature sets: Scene, Reuters, Birds and MSRC, each with its quirks."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import scipy  # loads its parts on first use

from miml_core._runtime.errors import MIMLError
from miml_core.catalog import addresses
from miml_core.catalog.download import Download
from miml_core.datasets.bags import Indices
from miml_core.datasets.dataset import Dataset, Presets
from miml_core.io.reading import inspect_upload
from miml_core.media.pictures import sbn

_SCENE_RUN = 400
_REUTERS_LABELS = ("earn", "acq", "money-fx", "crude", "grain", "trade", "interest")
_MSRC_LABELS = (
    *("building", "grass", "tree", "cow", "horse", "sheep", "sky", "mountain", "aeroplane"),
    *("water", "face", "car", "bicycle", "flower", "sign", "bird", "book", "chair", "road"),
    *("cat", "dog", "body", "boat"),
)
_MSRC_FEATURES = (
    *(f"gradient bin {number}" for number in range(1, 17)),
    *(f"color bin {number}" for number in range(1, 33)),
)
_BIRD_SPECIES = {
    "BRCR": "Brown Creeper",
    "PAWR": "Pacific Wren",
    "PSFL": "Pacific-slope Flycatcher",
    "RBNU": "Red-breasted Nuthatch",
    "DEJU": "Dark-eyed Junco",
    "OSFL": "Olive-sided Flycatcher",
    "HETH": "Hermit Thrush",
    "CBCH": "Chestnut-backed Chickadee",
    "VATH": "Varied Thrush",
    "HEWA": "Hermit Warbler",
    "SWTH": "Swainson's Thrush",
    "HAFL": "Hammond's Flycatcher",
    "WETA": "Western Tanager",
    "BHGB": "Black-headed Grosbeak",
    "GCKI": "Golden-crowned Kinglet",
    "WAVI": "Warbling Vireo",
    "MGWA": "MacGillivray's Warbler",
    "STJA": "Steller's Jay",
    "CONI": "Common Nighthawk",
}
_BIRD_FEATURES = (
    *(
        f"{axis} {statistic}"
        for statistic in ("Gini", "mean", "variance", "skewness", "kurtosis", "peak")
        for axis in ("frequency", "time")
    ),
    *("mean loudness", "loudness deviation", "lowest frequency", "highest frequency"),
    *("bandwidth", "duration", "area", "perimeter", "raggedness", "rectangularity"),
    *(f"gradient bin {number}" for number in range(1, 17)),
)
PAPER_RIDGE = 0.001
_PAPER_GAMMAS = {"mimlsvm": {"gamma": 0.2}, "mimlboost": {"gamma": 1.0}}


def _variables(download: Download) -> dict[str, np.ndarray]:
    return scipy.io.loadmat(BytesIO(download.read()[download.name]))


def _ten_folds() -> Indices:
    """Read each bag's fold. The file holds a permutation, of which each run of 200 is a fold."""
    order = _variables(addresses.TEN_FOLDS)["Indexes"].ravel()
    return np.argsort(order) // (len(order) // 10)


def _scene_picture_numbers(n_bags: int) -> list[int]:
    """Find each bag's picture. In each run of 400, bags follow the file names sorted as text."""
    runs = (range(start + 1, start + _SCENE_RUN + 1) for start in range(0, n_bags, _SCENE_RUN))
    return [number for run in runs for number in sorted(run, key=str)]


def paper_metric(n_components: str) -> dict[str, dict]:
    """Return the metric learner's presets under which the papers' tables are computed."""
    return {"metric": {"n_components": n_components, "ridge": PAPER_RIDGE}}


def load_scene(*, repaired: bool) -> Dataset:
    """Load Scene, with the labels as distributed, or with those of each bag's own picture."""
    variables, pictures = _variables(addresses.SCENE_BAGS), addresses.SCENE_PICTURES.read()
    names = [str(name.item()) for name in variables["class_name"].ravel()]
    distributed = variables["targets"].T == 1
    numbers = _scene_picture_numbers(len(distributed))
    # The labels follow the picture numbers, and so not always the bags.
    of_picture = distributed[np.array(numbers) - 1]
    notes = {
        int(bag): "Mismatched in the distributed file: this picture's own labels are "
        + ", ".join(np.compress(of_picture[bag], names))
        for bag in np.flatnonzero((distributed != of_picture).any(axis=1))
    }
    return Dataset(
        list(variables["bags"].ravel()),
        of_picture if repaired else distributed,
        names,
        feature_names=sbn.FEATURE_NAMES,
        pictures=[pictures[f"miml_dataset/images/{number}.jpg"] for number in numbers],
        regions=(sbn.REGIONS,) * len(numbers),
        generator="sbn",
        folds=_ten_folds(),
        presets=Presets("minmax", parameters=_PAPER_GAMMAS | paper_metric("all")),
        bag_notes={} if repaired else notes,
    )


def load_reuters() -> Dataset:
    """Load Reuters as it is distributed: as counts, without texts or terms."""
    variables = _variables(addresses.REUTERS_BAGS)
    bags = list(variables["bags"].ravel())
    return Dataset(
        bags,
        variables["target"].T,
        _REUTERS_LABELS,
        feature_names=[f"term {number + 1}" for number in range(bags[0].shape[1])],
        folds=_ten_folds(),
        presets=Presets("unit", parameters=_PAPER_GAMMAS | paper_metric("labels")),
    )


def load_birds() -> Dataset:
    """Load Birds, with names for its features and species."""
    reading = inspect_upload(list(addresses.BIRDS_BAGS.read().items()))
    if reading.dataset is None:
        raise MIMLError(reading.error)
    return replace(
        reading.dataset,
        feature_names=_BIRD_FEATURES,
        label_titles=_BIRD_SPECIES,
        presets=Presets("standard"),
    )


def load_msrc() -> Dataset:
    """Load MSRC, with the true label of each region."""
    variables = _variables(addresses.MSRC_BAGS)
    codes = np.arange(1, len(_MSRC_LABELS) + 1)
    return Dataset(
        [bag.T for bag in variables["data"].ravel()],
        variables["targets"],
        _MSRC_LABELS,
        feature_names=_MSRC_FEATURES,
        instance_labels=[
            truth.reshape(-1, 1) == codes for truth in variables["ins_targets"].ravel()
        ],
    )
