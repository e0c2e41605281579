"""Making bags from any medium's sources, with a bag generator that is chosen by name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.choices import (
    GENERATORS,
    MEDIA,
    MEDIUM_OF_GENERATOR,
    TILE_GENERATORS,
)
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.medium import medium_class


def generated(
    sources: Sequence[Any],
    generator: str,
    like: Dataset | None = None,
    options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The fields of a Dataset whose bags `generator` makes from these sources, such as pictures.

    With `like`, they get that set's features, and its options.
    """
    options = (options or {}) if like is None else like.generator_options
    # The places of any other medium would be those of the instances before.
    made: dict[str, Any] = {medium.fields[1]: None for medium in MEDIA.values()}
    made["generator_options"] = {}
    made |= medium_class(MEDIUM_OF_GENERATOR[generator]).generate(sources, generator, like, options)
    if unused := options.keys() - made["generator_options"].keys():
        raise MIMLError(f"The generator {generator} has no option {min(unused)}. Omit it.")
    if like is not None and len(made["feature_names"]) != like.n_features:
        raise MIMLError(
            f"The bags of {like.name} were made with another model than the one at hand."
        )
    return made | {"generator": generator}


def generators_for(data: Dataset) -> Mapping[str, str]:
    """The titles of the generators that this set's sources can go through."""
    if data.generator in TILE_GENERATORS:  # its pictures are only sheets of small tiles
        return {}
    return {
        name: title
        for name, title in GENERATORS.items()
        if name not in TILE_GENERATORS and sources_for(data, name) is not None
    }


def sources_for(data: Dataset, generator: str) -> Sequence[Any] | None:
    """What this generator would make the set's bags from."""
    sources: Sequence[Any] | None = getattr(data, MEDIA[MEDIUM_OF_GENERATOR[generator]].fields[0])
    return sources


def rebag(data: Dataset, generator: str, progress: Progress = silent, **options: Any) -> Dataset:
    """The same sources, labels, folds and groups, with bags from another generator.

    Args:
        data: a set with pictures, texts or sounds.
        generator: "grid-2", "grid-3", "grid-4", "sbn", "slic" or "dinov2" for pictures; "tfidf"
            or "minilm" for texts; "cepstra" or "mel" for sounds.
        progress: called with what is being done and the share finished.
        **options: for sounds, `window` in seconds and `band` in Hz, such as "2000-10000".

    Example:
        >>> from miml_core import load_dataset
        >>> rebag(load_dataset("outfits").subset([0, 1]), "grid-3").sizes.tolist()
        [9, 9]
    """
    require_choice("bag generator", generator, GENERATORS)
    kind, sources = MEDIUM_OF_GENERATOR[generator], sources_for(data, generator)
    if data.generator in TILE_GENERATORS or generator in TILE_GENERATORS:
        raise MIMLError("Bags of tiles are made from folders of pictures, as those are read.")
    if sources is None:
        others = f" Choose from: {', '.join(generators_for(data))}." * bool(generators_for(data))
        raise MIMLError(f"{data.name} has no {kind} to make bags from.{others}")
    if "bag_seconds" in options:
        raise MIMLError("Recordings are cut into bags as they are read. Omit bag_seconds.")
    with watching(progress):
        made = generated(sources, generator, options={**data.generator_options, **options})
    made["presets"] = replace(made["presets"], split=data.presets.split)
    has_same_instances = key_of(made[MEDIA[kind].fields[1]]) == key_of(data.media.places)
    return replace(
        data,
        name=f"{data.name} ({generator})",
        description=f"The {kind} of {data.name}, with bags made by {GENERATORS[generator]}.",
        instance_labels=data.instance_labels if has_same_instances else None,
        **made,
    )
