"""Photos or documents with their labels, made into bags."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts, check_unpacked
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset, as_folds
from miml_core.datasets.generators import generated
from miml_core.io.findings import PREVIEW_ROWS, Findings, keyword, listed, option_name
from miml_core.io.folders.album import DOCUMENTS, PHOTOS, Album
from miml_core.io.folders.labels import (
    Labelling,
    from_subfolders,
    from_table,
    label_tables,
    lists_files,
)
from miml_core.io.input_files import InputFile
from miml_core.io.selection import by_name, report_pair
from miml_core.io.tables.rows import TABLE_SUFFIXES, may_be_readme
from miml_core.io.train_test import held_out

_ABOUT_THE_FOLDER = ("readme", "license", "licence")


def album_among(files: Sequence[InputFile], findings: Findings) -> Album | None:
    """The photos, or else the text files if they are documents and not tables or readmes."""
    if photos := [file for file in files if file.suffix in PHOTOS.suffixes]:
        return Album(photos, PHOTOS)
    texts = [
        file
        for file in files
        if file.suffix in DOCUMENTS.suffixes and keyword(file.stem) not in _ABOUT_THE_FOLDER
    ]
    if len(texts) < 2 or findings.options.data_file:
        return None
    check_counts(bags=len(texts))
    album = Album(texts, DOCUMENTS)
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES]
    proper = [file for file in tables if file.suffix not in DOCUMENTS.suffixes]
    listing = [table for table in proper or tables if lists_files(table, album)]
    if not listing and not all(map(may_be_readme, tables)):
        return None
    return Album([file for file in texts if file not in listing], DOCUMENTS)


def read_album(album: Album, files: Sequence[InputFile], name: str, findings: Findings) -> Dataset:
    members = list(album.ids)
    candidates = [file for file in files if file.suffix in TABLE_SUFFIXES and file not in album.ids]
    check_counts(bags=len(members))
    generator = album.kind.generator(findings)
    if len(set(album.ids.values())) < len(members):
        twice = [id_ for id_ in album.ids.values() if len(album.named(id_)) > 1]
        raise MIMLError(f"Several {album.noun}s are called {listed(twice[:1])}. Rename them.")
    tables = label_tables(candidates, album, findings)
    labelling = _from_tables(tables, album, findings)
    by_folder = labelling is None
    labelling = labelling or from_subfolders(album, findings)
    if labelling is None:
        examples = listed(list(album.ids.values())[:2])
        problem = f"No column of {listed([table.name for table in tables])} names a {album.noun}"
        passed_over = [file.name for file in candidates if file not in tables]
        hint = f" If {listed(passed_over, 4)} is that table, set {option_name('label_file')}."
        raise MIMLError(
            f"{problem if tables else f'The {album.noun}s have no labels'}. Add a table with a "
            f"column of file names (such as {examples}) and the labels, or one subfolder a label."
            f"{hint if passed_over else ''}"
        )
    check_counts(labels=len(labelling.names))
    if by_folder:
        if tables:
            findings.notice(f"No table names a {album.noun}, so the subfolders are the labels.")
        rows = [(album.ids[member], *labels) for member, labels in labelling.labels.items()]
        findings.preview = ((album.noun, "label"), rows[:PREVIEW_ROWS])
    if unlabelled := [album.ids[member] for member in members if member not in labelling.labels]:
        findings.notice(f"Left out {album.noun}s without labels: {listed(unlabelled, 6)}.")
    stored = _load([member for member in members if member in labelling.labels], album, findings)
    if by_folder:
        labelling = _merge_copies(labelling, stored, album, findings)
    kept = [member for member in stored if member in labelling.labels]
    return Dataset(
        **generated([stored[member] for member in kept], generator, findings.progress),
        labels=np.array(
            [[n in labelling.labels[member] for n in labelling.names] for member in kept]
        ),
        label_names=labelling.names,
        name=name,
        bag_ids=[album.ids[member] for member in kept],
        folds=as_folds([labelling.folds.get(member, ALWAYS_TRAINING) for member in kept]),
        groups=[labelling.groups.get(member, "") for member in kept] if labelling.groups else None,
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
    if both := [album.ids[member] for member in train.labels if member in test.labels]:
        raise MIMLError(f"Both the train and the test table list {listed(both, 6)}. Keep one.")
    names = list(dict.fromkeys(train.names + test.names))
    folds = dict.fromkeys(test.labels, 0)
    return Labelling(names, train.labels | test.labels, folds, train.groups | test.groups)


def _merge_copies(
    labelling: Labelling, stored: Mapping[InputFile, Any], album: Album, findings: Findings
) -> Labelling:
    """With subfolders, a file gets several labels by being copied into several of them."""
    originals: dict[tuple[Any, int | None], InputFile] = {}
    labels: dict[InputFile, frozenset[str]] = {}
    for member, content in stored.items():
        own = labelling.labels[member]
        original = originals.setdefault((content, labelling.folds.get(member)), member)
        # A copy that brings no new label is a bag of its own.
        if own <= labels.get(original, frozenset()):
            original = member
        labels[original] = labels.get(original, frozenset()) | own
    if merged := [album.ids[member] for member, names in labels.items() if len(names) > 1]:
        findings.notice(
            f"Copies in several subfolders count as one {album.noun}: {listed(merged, 6)}."
        )
    return replace(labelling, labels=labels)


def _load(members: Sequence[InputFile], album: Album, findings: Findings) -> dict[InputFile, Any]:
    """The contents of those files that can be read. A notice names the others."""
    contents = {}
    unreadable: dict[str, list[str]] = defaultdict(list)
    size = 0
    for done, member in enumerate(members):
        if done % 20 == 0:
            findings.progress(f"Reading {len(members):,} {album.noun}s", done / len(members))
        try:
            contents[member] = album.kind.load(member)
        except MIMLError as error:
            unreadable[str(error)].append(album.ids[member])
            continue
        size += len(contents[member])
        check_unpacked(size)
    if not contents:
        raise MIMLError(" ".join([f"None of the {album.noun}s can be read.", *unreadable]))
    for reason, ids in unreadable.items():
        findings.notice(f"Left out {album.noun}s that cannot be read: {listed(ids, 6)}. {reason}")
    return contents
