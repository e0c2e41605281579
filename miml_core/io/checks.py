"""The last check of every format's reading. What looks wrong is asked about, or told."""

import re
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import checking
from miml_core.datasets.choices import TEXT_GENERATORS
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset
from miml_core.io.facts import Annotations
from miml_core.io.guessing import Guess
from miml_core.io.guessing.layout import NUMBER_LIKE
from miml_core.io.guessing.marks import joined_names, split_name
from miml_core.io.iterables import unique
from miml_core.io.names import folded, listed, nearly_alike, quoted
from miml_core.io.options import LABEL_SEPARATORS, option_name
from miml_core.io.report import advice, offer, offered, question, warn
from miml_core.io.request import ReadRequest

_FEWEST_BAGS = 5
_FEWEST_IDS = 8
_JSON = re.compile(r"""^[\[{]\s*["'\[{]|["'\]}]\s*[\]}]$|["']:\s*["'\[{\d]""")
_NEARLY_ALL = 0.8
_CLASS_NAME = re.compile(r"(?i)(bag.?)?(class|label1?|target|y)")


def checked(data: Dataset, annotations: Annotations, request: ReadRequest) -> Dataset:
    """Return the set as it is to be used. `annotations` tell where its labels came from."""
    if request.like:  # new bags have the labels and the features of a set that was checked
        _warn_of_contents(data)
        return data
    if request.label_separator:
        data = _with_names_split(data, request.label_separator)
    if len(data.named_labels) == 1:
        data = _with_both_classes(data, annotations, request)
    if not (request.label_separator or annotations.is_export):
        _question_labels(data, request)
    if data.texts and not request.generator:
        _question_documents(data)
    if not data.n_labelled:
        warn(
            "No labels were found, so every bag is unlabelled. Label some on the Predict page, or "
            f"add a 0/1 column per label or one column of names.{advice('label_columns')}"
        )
    elif data.n_unlabelled:
        warn(
            "Unlabelled bags, which experiments leave out: "
            f"{listed(compress(data.bag_ids, ~data.labelled), 6)}."
        )
    _warn_of_contents(data)
    if len(data) >= _FEWEST_BAGS:
        _warn_of_shapes(data)
    return data


def _with_names_split(data: Dataset, separator: str) -> Dataset:
    """Cut any format's label names at the separator that the user names."""
    mark = LABEL_SEPARATORS[separator]
    if not any(mark and mark in name for name in data.label_names):
        return data
    lists = [split_name(name, mark) or [name] for name in data.label_names]
    names = {folded(name): name for name in chain(*lists)}
    holds = [np.isin([*names], [*map(folded, parts)]) for parts in lists]
    labels = data.labels @ np.array(holds)
    return replace(data, labels=labels, label_names=[*names.values()], instance_labels=None)


def _with_both_classes(data: Dataset, annotations: Annotations, request: ReadRequest) -> Dataset:
    """Make two labels of a class of 0 or 1, since nothing ranks a single label."""
    [name] = data.label_names
    [is_present] = data.labels.T
    is_class = _CLASS_NAME.fullmatch(name)
    usual = annotations.single_label or ("split" if is_class else "keep")
    if request.settle("single_label", Guess([usual])) == "keep":
        if not (annotations.single_label or request.single_label):
            warn(
                f"With {quoted(name)} as the only label, nothing can be ranked. To make a second "
                f"label of its absence, set {option_name('single_label')} to split."
            )
        return data
    names = ["positive", "negative"] if is_class else [name, f"not {name}"]
    warn(
        f"The two classes are read as the labels {listed(names)}; see "
        f"{option_name('single_label')}."
    )
    labels = np.column_stack([is_present, ~is_present & data.labelled])
    return replace(data, labels=labels, label_names=names, instance_labels=None)


def _question_labels(data: Dataset, request: ReadRequest) -> None:
    names = data.label_names
    counts = data.labels[data.labelled].sum(axis=1)
    # Spaces are asked about where cells are split. Anywhere else, "hot dog" is one name.
    joined = [name for name, separator in joined_names(names).items() if separator != "space"]
    are_ids = _FEWEST_IDS <= len(counts) <= len(names) / _NEARLY_ALL and (counts == 1).all()
    for odd, looks in (
        (joined, "other labels joined"),
        ([*filter(_JSON.search, names)], "pieces of JSON"),
        (names if are_ids and not request.label_columns else [], "ids"),
    ):
        if odd:
            offer("label_separator", LABEL_SEPARATORS, "")
            raise MIMLError(
                f"The labels {listed(odd, 6)} look like {looks}. Set "
                f"{option_name('label_separator')} to what separates the names, or to none to keep "
                f"them.{advice('label_columns')}"
            )


def _question_documents(data: Dataset) -> None:
    tables = list(compress(data.bag_ids, map(_is_numbers, data.texts or ())))
    if 2 * len(tables) >= len(data):
        raise question(
            "generator",
            [*TEXT_GENERATORS],
            f"The documents {listed(tables, 4)} look like tables of numbers. To be read as "
            "features, each must hold one table and nothing else. Or are they documents after all?",
        )


def _is_numbers(text: str) -> bool:
    cells = re.findall(r"[^\s,;|]+", text[:2000])
    return 2 * len([*filter(NUMBER_LIKE.fullmatch, cells)]) > len(cells) > 3


def _warn_of_contents(data: Dataset) -> None:
    if data.folds is not None and ALWAYS_TRAINING in data.folds:
        # Two texts or pictures may differ and still have equal features.
        sources = data.media.sources
        originals = np.array([*map(key_of, checking(sources))]) if sources else data.copies
        is_test = data.folds != ALWAYS_TRAINING
        if copies := [*compress(data.bag_ids, is_test & np.isin(originals, originals[~is_test]))]:
            warn(
                "Test bags that are copies of training bags, or nearly, and flatter every result "
                f"({len(copies):,}): {listed(copies, 6)}. Remove them."
                f"{advice('data_file', 'label_file')}"
            )
    for what, names in (
        ("ids", data.bag_ids),
        ("labels", data.label_names),
        ("groups", data.groups),
    ):
        if alike := nearly_alike(unique(names or ())):
            warn(
                f"The {what} {listed(alike)} are nearly alike, and are kept apart. Spell them the "
                "same if they are one."
            )


def _warn_of_shapes(data: Dataset) -> None:
    n_larger = (data.sizes > 1).sum()
    if not (data.generator or data.pictures or n_larger):
        warn(f"Every bag has just one instance.{advice('bag_column', 'instances_in')}")
    elif not data.generator and n_larger >= _FEWEST_BAGS and offered("ignore_columns"):
        is_steady = np.ptp([bag[0] for bag in data.bags], axis=0) > 0
        for bag in checking(data.bags):
            is_steady &= (bag == bag[0]).all(axis=0)
            if not is_steady.any():
                break
        if steady := [*compress(data.feature_names, is_steady)]:
            warn(
                f"These features never change within a bag: {listed(steady, 6)}. If they are no "
                f"measurements, set {option_name('group_column')}, "
                f"{option_name('label_columns')} or {option_name('detail_columns')}."
            )
    if data.n_labels >= _NEARLY_ALL * len(data) and np.median(data.labels.sum(axis=0)) <= 1:
        warn(
            f"{data.n_labels:,} labels for {len(data):,} bags, most of them on a single bag, look "
            f"like ids or unsplit lists.{advice('label_columns', 'label_separator')}"
        )
