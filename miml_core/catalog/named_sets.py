"""The data sets that have a name: two bundled, and the rest by verified download."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.files import project_root
from miml_core._runtime.outputs import remember_input
from miml_core._runtime.progress import Progress, silent, watching
from miml_core.catalog import addresses, corel, earth, esc, outfits, published, reuters
from miml_core.catalog.download import Download
from miml_core.datasets.dataset import Dataset
from miml_core.io.formats.native import read_native

DEFAULT_DATASET = "outfits"


@dataclass(frozen=True)
class Supplement:
    """A download that adds to a set, which also loads without it."""

    title: str
    file: Download
    add: Callable[[Dataset], Dataset]
    description: str


@dataclass(frozen=True)
class CatalogEntry:
    """A named set: what is said about it, how it is loaded, and the files that this needs."""

    description: str
    credit: str
    terms: str
    load: Callable[[], Dataset]
    downloads: tuple[Download, ...] = ()
    supplement: Supplement | None = None

    @property
    def files(self) -> tuple[Download, ...]:
        """All files of the set, with its supplement."""
        return (*self.downloads, self.supplement.file) if self.supplement else self.downloads

    @property
    def megabytes(self) -> float:
        return sum(file.size for file in self.files) / 1e6

    @property
    def is_present(self) -> bool:
        return all(file.path.is_file() for file in self.downloads)


def _bundled(name: str) -> Dataset:
    path = project_root() / "data" / f"{name}.miml"
    remember_input(path)
    return read_native(path, check_sources=False)


_LAMDA = "Zhou and Zhang, NIPS 2006, and the LAMDA group (lamda.nju.edu.cn)."
_ESC = "ESC-10 (K. J. Piczak, ACM Multimedia 2015), from recordings on freesound.org."
_ESC_TERMS = "CC BY 3.0; each bag names its recordists."
_SCENE_TERMS = "Academic use; cite the paper."
_SCENE_DOWNLOADS = (addresses.SCENE_BAGS, addresses.TEN_FOLDS, addresses.SCENE_PICTURES)

CATALOG = {
    "outfits": CatalogEntry(
        "Composed pictures of three or four garments. An instance is one of a picture's four "
        "cells, and its labels are the kinds of garment in it.",
        "Composed from Fashion-MNIST (Zalando SE).",
        "MIT license.",
        # "bag" is the label's released name, and on the pages it would read as "an example".
        lambda: outfits.with_palettes(_bundled("outfits")),
    ),
    "earth": CatalogEntry(
        "4° tiles of the Earth, each a 3 × 3 grid, labelled by NASA's land-cover classifier and "
        "not by people. Adjacent tiles are alike, so folds hold out whole blocks of 5 × 5 tiles.",
        "NASA's Blue Marble; land cover from MODIS MCD12C1 (Friedl and Sulla-Menashe, 2015, "
        "doi:10.5067/MODIS/MCD12C1.006).",
        "NASA data, free to reuse with credit.",
        lambda: earth.with_places(_bundled("earth")),
    ),
    "scene": CatalogEntry(
        "The kNN paper's natural scenes, nine color blobs each. As distributed, some bags carry "
        "another picture's labels; those are kept, for comparison with published results, and "
        "marked.",
        _LAMDA,
        _SCENE_TERMS,
        lambda: published.load_scene(repaired=False),
        _SCENE_DOWNLOADS,
    ),
    "scene-repaired": CatalogEntry(
        "Scene, with every bag given its own picture's labels.",
        _LAMDA,
        _SCENE_TERMS,
        lambda: published.load_scene(repaired=True),
        _SCENE_DOWNLOADS,
    ),
    "reuters": CatalogEntry(
        "The kNN paper's news stories. An instance holds one passage's term counts, and a bag's "
        "first instance is the sum of its others. The label names are inferred from the corpus.",
        f"Made from Reuters-21578 (David D. Lewis) by {_LAMDA}",
        "The articles are Reuters' copyright; research use only.",
        published.load_reuters,
        (addresses.REUTERS_BAGS, addresses.TEN_FOLDS),
        Supplement(
            "the articles",
            addresses.REUTERS_ARTICLES,
            reuters.with_articles,
            "The texts, passages and terms are not distributed with the bags, but recovered from "
            "the corpus. Doubtful matches are marked.",
        ),
    ),
    "corel": CatalogEntry(
        "The metric paper's photos, 20 keywords and split. Its region features are not available, "
        "so SLIC regions are computed from the pictures, once, in a minute or two.",
        "Duygulu, Barnard, de Freitas and Forsyth, ECCV 2002.",
        "The pictures are Corel's copyright; non-commercial research use.",
        corel.load_corel,
        (addresses.COREL_PICTURES,),
    ),
    "birds": CatalogEntry(
        "Sound recordings labelled with bird species; an instance is a segment of the sound. "
        "The file does not name its features: the names here are inferred from their values.",
        "Briggs et al., in the ARFF form of kdis-lab's MIML library.",
        "The repository that it comes from is licensed GPL-3.0.",
        published.load_birds,
        (addresses.BIRDS_BAGS,),
    ),
    "msrc": CatalogEntry(
        "Labelled regions of photos, as features only, with a true label for each region. "
        "The file does not name its features: the names here are inferred from their values.",
        "Microsoft Research Cambridge, object recognition database v2.",
        "No terms stated; treat as research use.",
        published.load_msrc,
        (addresses.MSRC_BAGS,),
    ),
    "esc-10": CatalogEntry(
        "Five-second clips of ten everyday sounds, one label each; an instance is one second.",
        _ESC,
        _ESC_TERMS,
        esc.load_clips,
        (addresses.ESC_CLIPS,),
    ),
    "soundscapes": CatalogEntry(
        "Composed, not recorded: ten-second mixtures of one to three ESC-10 clips, at random times "
        "and levels. An instance is one second, and its true labels follow from those times.",
        f"Mixed from {_ESC}",
        _ESC_TERMS,
        esc.load_soundscapes,
        (addresses.ESC_CLIPS,),
    ),
}


def catalog_entry(name: str) -> CatalogEntry:
    """Look a set up by its name."""
    require_choice("data set", name, CATALOG)
    return CATALOG[name]


def needed_downloads(name: str) -> list[Download]:
    """List a set's files that are missing or damaged."""
    return [file for file in catalog_entry(name).files if not file.is_intact()]


def load_dataset(name: str, *, download: bool = True, progress: Progress = silent) -> Dataset:
    """Load one of the data sets that have a name.

    Parameters
    ----------
    name : str
        "outfits" or "earth", which are bundled, or one that is downloaded: "scene",
        "scene-repaired", "reuters", "corel", "birds", "msrc", "esc-10" or "soundscapes".
    download : bool, default=True
        Whether to fetch files that are missing or damaged. They go to MIML_DATA_DIR. If Reuters'
        articles cannot be had, it loads without texts, with a UserWarning.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop.

    Returns
    -------
    Dataset
        The set with its presets, credit and terms. Its features are unscaled.

    Raises
    ------
    MIMLError
        If the name is unknown, or the set's files cannot be had.

    Examples
    --------
    >>> data = load_dataset("outfits")
    >>> data
    Dataset('outfits': 1000 bags, 4000 instances, 36 features, 8 labels)
    >>> data.presets.scaling
    'standard'
    """
    with watching(progress):
        data, notice = load_with_notice(name, download)
    if notice:
        warnings.warn(notice, UserWarning, stacklevel=2)
    return data


def load_with_notice(name: str, download: bool) -> tuple[Dataset, str]:
    """Load a set, and say why it lacks its supplement, if it does."""
    entry = catalog_entry(name)
    if download:
        for file in entry.downloads:
            file.ensure()
    elif not entry.is_present:
        raise MIMLError(f"{name} is not downloaded yet. Run: miml fetch {name}")
    data = replace(
        entry.load(),
        name=name,
        description=entry.description,
        credit=entry.credit,
        terms=entry.terms,
    )
    supplement = entry.supplement
    if supplement is None:
        return data, ""
    without = f"{name} is loaded without {supplement.title}, which changes no result."
    try:
        if download:
            supplement.file.ensure()
        elif not supplement.file.path.is_file():
            return data, f"{without} To get them, run: miml fetch {name}"
        data = supplement.add(data)
    except MIMLError as error:
        return data, f"{without} {error}"
    return replace(data, description=f"{data.description} {supplement.description}"), ""
