"""Photos with their labels, made into bags."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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
from miml_core.io.photos.labels import Album, Labelling, from_subfolders, from_table, label_tables
from miml_core.io.selection import by_name, report_pair
from miml_core.io.train_test import as_folds, held_out


def read_photos(
    photos: Sequence[InputFile], candidates: Sequence[InputFile], name: str, findings: Findings
) -> Dataset:
    check_counts(bags=len(photos))
    generator_name = findings.settle("generator", list(GENERATORS), [DEFAULT_GENERATOR], "")
    album = Album(photos)
    if len(set(album.ids.values())) < len(photos):
        twice = [id_ for id_ in album.ids.values() if len(album.named(id_)) > 1]
        raise MIMLError(f"Several photos are called {listed(twice[:1])}. Rename them.")
    tables = label_tables(candidates, album, findings)
    labelling = _from_tables(tables, album, findings)
    by_folder = labelling is None
    labelling = labelling or from_subfolders(album, findings)
    if labelling is None:
        examples = listed(list(album.ids.values())[:2])
        problem = f"No column of {listed([table.name for table in tables])} names a photo"
        passed_over = [file.name for file in candidates if file not in tables]
        hint = f" If {listed(passed_over, 4)} is that table, set {option_name('label_file')}."
        raise MIMLError(
            f"{problem if tables else 'The photos have no labels'}. Add a table with a column of "
            f"file names (such as {examples}) and the labels, or one subfolder a label."
            f"{hint if passed_over else ''}"
        )
    check_counts(labels=len(labelling.names))
    if by_folder:
        if tables:
            findings.notice("No table names a photo, so the subfolders are the labels.")
        rows = [(album.ids[photo], *labels) for photo, labels in labelling.labels.items()]
        findings.preview = (("photo", "label"), rows[:PREVIEW_ROWS])
    if unlabelled := [album.ids[photo] for photo in photos if photo not in labelling.labels]:
        findings.notice(f"Left out photos without labels: {listed(unlabelled, 6)}.")
    generator = get_generator(generator_name)
    stored = _load([photo for photo in photos if photo in labelling.labels], album, findings)
    if by_folder:
        labelling = _merge_copies(labelling, stored, album, findings)
    kept = [photo for photo in stored if photo in labelling.labels]
    pictures = tuple(stored[photo] for photo in kept)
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
        groups=[labelling.groups.get(photo, "") for photo in kept] if labelling.groups else None,
        presets=Presets(generator.scaling),
    )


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
        # Offer no column roles: an option applies to both tables, and their columns may differ.
        findings.choices = {"generator": findings.choices["generator"]}
    findings.offer("label_file", by_name(tables), first_name)
    return first


def _joined(train: Labelling, test: Labelling, album: Album) -> Labelling:
    if both := [album.ids[photo] for photo in train.labels if photo in test.labels]:
        raise MIMLError(f"Both the train and the test table list {listed(both, 6)}. Keep one.")
    names = list(dict.fromkeys(train.names + test.names))
    folds = dict.fromkeys(test.labels, 0)
    return Labelling(names, train.labels | test.labels, folds, train.groups | test.groups)


def _merge_copies(
    labelling: Labelling, stored: Mapping[InputFile, bytes], album: Album, findings: Findings
) -> Labelling:
    """With subfolders, a photo gets several labels by being copied into several of them."""
    originals: dict[tuple[bytes, int | None], InputFile] = {}
    labels: dict[InputFile, frozenset[str]] = {}
    for photo, picture in stored.items():
        own = labelling.labels[photo]
        original = originals.setdefault((picture, labelling.folds.get(photo)), photo)
        # A copy that brings no new label is a bag of its own.
        if own <= labels.get(original, frozenset()):
            original = photo
        labels[original] = labels.get(original, frozenset()) | own
    if merged := [album.ids[photo] for photo, names in labels.items() if len(names) > 1]:
        findings.notice(f"Copies in several subfolders count as one photo: {listed(merged, 6)}.")
    return replace(labelling, labels=labels)


def _load(photos: Sequence[InputFile], album: Album, findings: Findings) -> dict[InputFile, bytes]:
    """The pictures of those photos that can be read. A notice names the others."""
    pictures = {}
    unreadable: dict[str, list[str]] = defaultdict(list)
    size = 0
    for done, photo in enumerate(photos):
        if done % 20 == 0:
            findings.progress(f"Reading {len(photos):,} photos", done / len(photos))
        try:
            pictures[photo] = stored_picture(photo.read())
        except MIMLError as error:
            unreadable[str(error)].append(album.ids[photo])
            continue
        size += len(pictures[photo])
        check_unpacked(size)
    if not pictures:
        raise MIMLError(" ".join(["None of the photos can be read.", *unreadable]))
    for reason, ids in unreadable.items():
        findings.notice(f"Left out photos that cannot be read: {listed(ids, 6)}. {reason}")
    return pictures
