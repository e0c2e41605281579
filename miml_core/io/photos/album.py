"""Photos with their labels, made into bags."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core.datasets.choices import DEFAULT_GENERATOR, GENERATORS
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset, Presets
from miml_core.datasets.generators import get_generator, make_bags
from miml_core.datasets.pictures import stored_picture
from miml_core.io.findings import PREVIEW_ROWS, Findings, listed, option_name
from miml_core.io.input_files import InputFile
from miml_core.io.photos.labels import Album, Labelling, from_subfolders, from_table
from miml_core.io.selection import by_name, report_pair
from miml_core.io.train_test import as_folds, held_out


def read_photos(
    photos: Sequence[InputFile], tables: Sequence[InputFile], name: str, findings: Findings
) -> Dataset:
    check_counts(bags=len(photos))
    generator_name = findings.settle("generator", list(GENERATORS), [DEFAULT_GENERATOR], "")
    album = Album(photos)
    if len(set(album.ids.values())) < len(photos):
        twice = [id_ for id_ in album.ids.values() if len(album.named(id_)) > 1]
        raise MIMLError(f"Several photos are called {listed(twice[:1])}. Rename them.")
    labelling = _from_tables(tables, album, findings)
    by_folder = labelling is None
    labelling = labelling or from_subfolders(album, findings)
    if labelling is None:
        examples = listed(list(album.ids.values())[:2])
        problem = f"No column of {listed([table.name for table in tables])} names a photo"
        raise MIMLError(
            f"{problem if tables else 'The photos have no labels'}. Add a table with a column of "
            f"file names (such as {examples}) and the labels, or one subfolder a label."
        )
    check_counts(labels=len(labelling.names))
    if by_folder:
        if tables:
            findings.notice("No table names a photo, so the subfolders are the labels.")
        rows = [(album.ids[photo], *labels) for photo, labels in labelling.labels.items()]
        findings.preview = (("photo", "label"), rows[:PREVIEW_ROWS])
        labelling = _merge_copies(labelling, album, findings)
    kept = [photo for photo in photos if photo in labelling.labels]
    if not by_folder and len(kept) < len(photos):
        _report_unlabelled([p for p in photos if p not in labelling.labels], album, findings)
    generator = get_generator(generator_name)
    pictures = _load(kept, album, findings)
    bags, regions = make_bags(pictures, generator, findings.progress)
    return Dataset(
        bags=bags,
        labels=np.array(
            [[n in labelling.labels[photo] for n in labelling.names] for photo in kept]
        ),
        label_names=labelling.names,
        name=name,
        feature_names=generator.feature_names,
        bag_ids=[album.ids[photo] for photo in kept],
        pictures=pictures,
        regions=regions,
        generator=generator_name,
        folds=as_folds([labelling.folds.get(photo, ALWAYS_TRAINING) for photo in kept]),
        presets=Presets(generator.scaling),
    )


def _report_unlabelled(photos: Sequence[InputFile], album: Album, findings: Findings) -> None:
    ids = [album.ids[photo] for photo in photos]
    findings.notice(f"Left out photos without labels: {listed(ids, 6)}.")


def _from_tables(tables: Sequence[InputFile], album: Album, findings: Findings) -> Labelling | None:
    named = by_name(tables)
    if chosen := findings.given("label_file", list(named)):
        named = {chosen: named[chosen]}
    else:
        # A table given by itself is meant to replace any in the folder or zip.
        named = {name: table for name, table in named.items() if table.loose} or named
        if len(tables) > 1:
            findings.offer("label_file", by_name(tables), None)
    found = {}
    shown = findings.preview, findings.choices.copy()
    for name, table in named.items():
        with findings.about(table.name):
            try:
                labelling = from_table(table, album, findings)
            except MIMLError as error:
                if len(named) == 1:
                    raise
                choice = f"Or set {option_name('label_file')} to one of {listed(list(named))}."
                raise MIMLError(f"{error} {choice}") from error
        if labelling is not None:
            found[name] = labelling
        if labelling is not None and len(found) == 1:
            shown = findings.preview, findings.choices.copy()
    if not found:
        return None
    findings.preview, findings.choices = shown
    (first_name, first), *others = found.items()
    if test_name := held_out(list(found)):
        test = found.pop(test_name)
        train_name, train = found.popitem()
        findings.choices = {"generator": findings.choices["generator"]}
        findings.offer("label_file", by_name(tables), None)
        report_pair(train_name, test_name, "label_file", findings)
        return _joined(train, test, album)
    if any(other.labels != first.labels for _, other in others):
        raise findings.question("label_file", list(found), "The label tables disagree.")
    if others:
        # A correction to one table's columns would not fit the other.
        findings.choices = {"generator": findings.choices["generator"]}
    findings.offer("label_file", by_name(tables), first_name)
    return first


def _joined(train: Labelling, test: Labelling, album: Album) -> Labelling:
    if both := [album.ids[photo] for photo in train.labels if photo in test.labels]:
        raise MIMLError(f"Both the train and the test table list {listed(both, 6)}. Keep one.")
    names = list(dict.fromkeys(train.names + test.names))
    return Labelling(names, train.labels | test.labels, dict.fromkeys(test.labels, 0))


def _merge_copies(labelling: Labelling, album: Album, findings: Findings) -> Labelling:
    """With subfolders, a photo gets several labels by being copied into several of them."""
    if unlabelled := [photo for photo in album.ids if photo not in labelling.labels]:
        _report_unlabelled(unlabelled, album, findings)
    originals: dict[tuple[bytes, int | None], InputFile] = {}
    labels: dict[InputFile, frozenset[str]] = {}
    for done, (photo, own) in enumerate(labelling.labels.items()):
        findings.progress("Looking for copies", done / len(labelling.labels))
        with findings.about(album.ids[photo]):
            key = hashlib.sha256(photo.read()).digest(), labelling.folds.get(photo)
        original = originals.setdefault(key, photo)
        if own <= labels.get(original, frozenset()):
            original = photo
        labels[original] = labels.get(original, frozenset()) | own
    if merged := [album.ids[photo] for photo, names in labels.items() if len(names) > 1]:
        findings.notice(f"Copies in several subfolders count as one photo: {listed(merged, 6)}.")
    return replace(labelling, labels=labels)


def _load(photos: Sequence[InputFile], album: Album, findings: Findings) -> tuple[bytes, ...]:
    pictures = []
    size = 0
    for done, photo in enumerate(photos):
        if done % 20 == 0:
            findings.progress(f"Reading {len(photos):,} photos", done / len(photos))
        with findings.about(album.ids[photo]):
            pictures.append(stored_picture(photo.read()))
        size += len(pictures[-1])
        check_unpacked(size)
    return tuple(pictures)
