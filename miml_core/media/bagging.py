"""Making bags from any medium's sources, with a bag generator that is chosen by name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.choices import (
    FIELDS_OF_MEDIUM,
    GENERATORS,
    MEDIUM_OF_GENERATOR,
    OFFERED_GENERATORS,
    TILE_GENERATORS,
    BagGenerator,
)
from miml_core.datasets.dataset import Dataset


def generated(
    sources: Sequence,
    generator: BagGenerator,
    like: Dataset | None = None,
    options: Mapping | None = None,
) -> dict:
    """Make bags from pictures, texts or sounds, and return them as fields of a Dataset.

    With `like`, the bags get that set's features, and the generator gets its options.
    """
    options = (options or {}) if like is None else like.generator_options
    # The places of any other medium would be those of the instances before.
    fields: dict = {places: None for _, places in FIELDS_OF_MEDIUM.values()}
    # A set never names a user's code, so that opening it can load none.
    fields |= {"generator": generator if generator in GENERATORS else None, "generator_options": {}}
    # Each medium's libraries are slow to import, and most runs need none of them.
    match _medium_of(generator):
        case "pictures":
            from miml_core.media.pictures.bagging import picture_bags

            fields |= picture_bags(sources, generator)
        case "texts":
            from miml_core.media.texts.bagging import text_bags

            fields |= text_bags(sources, str(generator), like)
        case "sounds":
            from miml_core.media.sounds.bagging import sound_bags

            fields |= sound_bags(sources, str(generator), options)
    if unused := options.keys() - fields["generator_options"]:
        raise MIMLError(f"The generator {generator} has no option {min(unused)}. Omit it.")
    if like is not None and len(fields["feature_names"]) != like.n_features:
        raise MIMLError(
            f"The bags of {like.name} were made with another model than the one at hand."
        )
    return fields


def _medium_of(generator: BagGenerator) -> str:
    return MEDIUM_OF_GENERATOR.get(str(generator), "pictures")


def generators_for(data: Dataset) -> Mapping[str, str]:
    """Return the generators that this set's sources can go through, with their titles."""
    if data.generator in TILE_GENERATORS:  # Its pictures are only sheets of small tiles.
        return {}
    return {
        name: title
        for name, title in GENERATORS.items()
        if name not in TILE_GENERATORS and sources_for(data, name) is not None
    }


def sources_for(data: Dataset, generator: BagGenerator) -> Sequence | None:
    """Return the pictures, texts or sounds that this generator would make the set's bags from."""
    return getattr(data, _medium_of(generator))


def rebag(
    data: Dataset,
    generator: BagGenerator,
    progress: Progress = silent,
    *,
    window: float | str | None = None,
    band: str | Sequence[float] | None = None,
    bag_seconds: object = None,
) -> Dataset:
    """Make new bags from a set's pictures, texts or sounds.

    Parameters
    ----------
    data : Dataset
        A set with pictures, texts or sounds.
    generator : str or callable
        "dinov2-regions", "dinov2", "grid-2", "grid-3", "grid-4", "sbn" or "slic" for pictures;
        "tfidf" or "minilm" for texts; "cepstra" or "mel" for sounds. A function gets each picture
        as a Pillow image, and returns (rows, columns, features) or (instances, features).
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop.
    window : float or str, optional
        For sounds, the length of an instance in seconds. By default it is the set's own.
    band : str or pair of float, optional
        For sounds, the frequencies to listen to in Hz, such as "2000-10000". By default it is the
        set's own.
    bag_seconds : None
        Any other value is refused, since only `read_dataset` cuts recordings into bags.

    Returns
    -------
    Dataset
        The same sources, labels, folds and groups, with the generator's bags and presets.

    Examples
    --------
    >>> from miml_core import load_dataset
    >>> rebag(load_dataset("outfits").subset([0, 1]), "grid-3").sizes.tolist()
    [9, 9]
    """
    if not callable(generator):
        require_choice("bag generator", generator, OFFERED_GENERATORS)
    medium, sources = _medium_of(generator), sources_for(data, generator)
    if data.generator in TILE_GENERATORS or generator in TILE_GENERATORS:
        raise MIMLError("Bags of tiles are made from folders of pictures, as those are read.")
    if sources is None:
        others = ", ".join(generators_for(data))
        advice = f" Choose from: {others}." if others else ""
        raise MIMLError(f"{data.name} has no {medium} to make bags from.{advice}")
    if bag_seconds is not None:
        raise MIMLError("Recordings are cut into bags as they are read. Omit bag_seconds.")
    options: dict = dict(data.generator_options)
    if window is not None:
        options["window"] = window
    if band is not None:
        options["band"] = band
    with watching(progress):
        fields = generated(sources, generator, options=options)
    fields["presets"] = replace(fields["presets"], split=data.presets.split)
    if (
        key_of(fields[FIELDS_OF_MEDIUM[medium][1]]) != key_of(data.media.places)
        or not fields["generator"]
    ):
        fields["instance_labels"] = None
    name = str(getattr(generator, "__name__", generator))
    return replace(
        data,
        name=f"{data.name} ({name})",
        description=f"The {medium} of {data.name}, with bags made by {GENERATORS.get(name, name)}.",
        **fields,
    )
