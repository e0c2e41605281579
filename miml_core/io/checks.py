"""The last check of every format's reading. What looks wrong is asked about, or told."""

import re
from dataclasses import replace

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import checking
from miml_core.datasets.bags import Bools
from miml_core.datasets.choices import TEXT_GENERATORS
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset
from miml_core.io.findings import Findings
from miml_core.io.guessing import Guess
from miml_core.io.guessing.layout import NUMBER_LIKE
from miml_core.io.guessing.marks import joined_names
from miml_core.io.names import folded, listed, nearly_alike, quoted
from miml_core.io.options import LABEL_SEPARATORS, option_name
from miml_core.io.tables.roles import wants_no_groups

_FEWEST_BAGS, _FEWEST_IDS = 5, 8
_JSON = re.compile(r"""^[\[{]\s*["'\[{]|["'\]}]\s*[\]}]$|["']:\s*["'\[{\d]""")
_NEARLY_ALL = 0.8
_NO_NAME = re.compile(r"(?i)\W+|and|none|unknown|tbd|not \w+ed|.*[,;|].*")
_CLASS_NAME = re.compile(r"(?i)(bag.?)?(class|label1?|target|y)")


def checked(data: Dataset, findings: Findings, *, is_two_class_format: bool = False) -> Dataset:
    data = with_both_classes(_split_as_asked(data, findings), is_two_class_format, findings)
    if findings.like is None:
        _question_labels(data, findings)
    _question_documents(data, findings)
    _report_doubts(data, findings)
    return data


def _split_as_asked(data: Dataset, findings: Findings) -> Dataset:
    """Any format's label names are cut at the separator that the user names."""
    mark = LABEL_SEPARATORS[findings.options.label_separator or "none"]
    if not any(mark and mark in name for name in data.label_names) or findings.like is not None:
        return data
    findings.given("label_separator", list(LABEL_SEPARATORS))
    lists = [
        [one.strip() for one in name.split(mark) if one.strip()] or [name]
        for name in data.label_names
    ]
    names = {folded(name): name for own in lists for name in own}
    holds = np.array([np.isin(list(names), list(map(folded, own))) for own in lists])
    labels = data.labels @ holds
    return replace(data, labels=labels, label_names=list(names.values()), instance_labels=None)


def _question_labels(data: Dataset, findings: Findings) -> None:
    if findings.options.label_separator or findings.is_our_export:
        return
    names, counts = data.label_names, data.labels[data.labelled].sum(axis=1)
    # Spaces are asked about where cells are split. Anywhere else, "hot dog" is one name.
    joined = [name for name, separator in joined_names(names).items() if separator != "space"]
    are_ids = (
        len(counts) >= _FEWEST_IDS
        and (counts == 1).all()
        and len(names) >= _NEARLY_ALL * len(counts)
    )
    for odd, looks in (
        (joined, "other labels joined"),
        (list(filter(_JSON.search, names)), "pieces of JSON"),
        (names if are_ids and not findings.options.label_columns else [], "ids"),
    ):
        if odd:
            findings.offer("label_separator", LABEL_SEPARATORS, None)
            raise MIMLError(
                f"The labels {listed(odd, 6)} look like {looks}. Set "
                f"{option_name('label_separator')} to what separates the names, or to none to keep "
                f"them.{_other_column(findings)}"
            )


def _other_column(findings: Findings) -> str:
    advice = f" If another column has the labels, set {option_name('label_columns')}."
    return advice * ("label_columns" in findings.choices)


def _question_documents(data: Dataset, findings: Findings) -> None:
    if data.texts is None or findings.options.generator or findings.like is not None:
        return
    tables = [id_ for id_, text in zip(data.bag_ids, data.texts, strict=True) if _is_numbers(text)]
    if 2 * len(tables) >= len(data):
        raise findings.question(
            "generator",
            list(TEXT_GENERATORS),
            f"The documents {listed(tables, 4)} look like tables of numbers. To be read as "
            "features, each must hold one table and nothing else. Or are they documents after all?",
        )


def _is_numbers(text: str) -> bool:
    cells = re.findall(r"[^\s,;|]+", text[:2000])
    return 2 * sum(map(bool, map(NUMBER_LIKE.fullmatch, cells))) > len(cells) > 3


def checked_groups(data: Dataset, findings: Findings) -> Dataset:
    """No format may pass over the option in silence, or split a group over a typing slip."""
    if wants_no_groups(findings):
        return data if data.groups is None else replace(data, groups=None)
    named = findings.options.group_column
    is_ignored = folded(named or "") in map(folded, findings.options.ignore_columns or ())
    if named is not None and data.groups is None and not is_ignored:
        raise MIMLError(
            f"There is no table with a column {quoted(named)} to take the groups from. Add one, "
            f"or omit {option_name('group_column')}."
        )
    if alike := nearly_alike(dict.fromkeys(data.groups or ())):
        findings.notice(
            f"The groups {listed(alike)} are nearly alike, and are read as different groups. "
            "Spell them the same if they are one."
        )
    return data


def _report_doubts(data: Dataset, findings: Findings) -> None:
    if not data.n_labelled and findings.like is None:
        findings.notice(
            "No labels were found, so every bag is unlabelled. Label some on the Predict page, or "
            f"add a 0/1 column per label or one column of names.{_other_column(findings)}"
        )
    elif data.n_unlabelled and findings.like is None:
        unknown = np.compress(~data.labelled, data.bag_ids).tolist()
        findings.notice(
            f"Unlabelled bags, which experiments leave out ({len(unknown):,}): "
            f"{listed(unknown, 6)}."
        )
    _copies(data, findings)
    if data.generator == "tfidf" and (
        blank := [id_ for id_, bag in zip(data.bag_ids, data.bags, strict=True) if not bag.any()]
    ):
        findings.notice(
            f"Documents with none of the counted words, which will seem near to all others: "
            f"{listed(blank, 6)}. Remove them, or set {option_name('generator')} to minilm."
        )
    if (
        "label_separator" in findings.choices
        and findings.choices["label_separator"].value not in ("none", "hash")
        and (odd := list(filter(_NO_NAME.fullmatch, data.label_names)))
    ):
        findings.notice(
            f"Read as labels: {listed(odd, 6)}. If they are none, write NA for unknown labels, "
            "nothing for no label, and one and the same separator between names."
        )
    if len(data) < _FEWEST_BAGS or findings.like is not None:
        return
    if data.generator is None:
        _shapes(data, findings)
    if data.n_labels >= _NEARLY_ALL * len(data) and np.median(data.labels.sum(axis=0)) <= 1:
        findings.notice(
            f"{data.n_labels:,} labels for {len(data):,} bags, most of them on a single bag, look "
            f"like ids or unsplit lists.{findings.advice('label_columns', 'label_separator')}"
        )


def _shapes(data: Dataset, findings: Findings) -> None:
    several = (data.sizes > 1).sum()
    if not several:
        advice = findings.advice("bag_column", "instances_in")
        findings.notice(f"Every bag has just one instance.{advice}")
    elif several >= _FEWEST_BAGS and "ignore_columns" in findings.choices:
        steady = _never_change(data)
        if steady.any():
            findings.notice(
                "These features never change within a bag: "
                f"{listed(np.compress(steady, data.feature_names).tolist(), 6)}. If they are "
                f"no measurements, set {option_name('group_column')}, "
                f"{option_name('label_columns')} or {option_name('detail_columns')}."
            )


def _never_change(data: Dataset) -> Bools:
    """Tell which features differ between bags, and stay the same within each."""
    steady = np.ptp([bag[0] for bag in data.bags], axis=0) > 0
    for bag in checking(data.bags):
        if not (steady := steady & (bag == bag[0]).all(axis=0)).any():
            break
    return steady


def _copies(data: Dataset, findings: Findings) -> None:
    if data.folds is None or ALWAYS_TRAINING not in data.folds:
        return
    # Two texts or pictures may differ and still have equal features.
    sources = data.media.sources
    originals = np.array(list(map(key_of, checking(sources)))) if sources else data.copies
    is_test = data.folds != ALWAYS_TRAINING
    copied = is_test & np.isin(originals, originals[~is_test])
    if copied.any():
        findings.notice(
            f"Test bags that are copies of training bags, or nearly, and flatter every result "
            f"({copied.sum():,}): {listed(np.compress(copied, data.bag_ids).tolist(), 6)}. Remove "
            f"them.{findings.advice('data_file', 'label_file')}"
        )


def with_both_classes(data: Dataset, is_two_class_format: bool, findings: Findings) -> Dataset:
    """Nothing ranks a single label, so a class of 0 or 1 becomes two labels."""
    if len(data.named_labels) != 1 or findings.like is not None:
        return data
    [name], [has] = data.label_names, data.labels.T
    is_class = bool(_CLASS_NAME.fullmatch(name))
    likely = (is_class or is_two_class_format) and not findings.labels_are_declared
    option = option_name("single_label")
    if (
        findings.settle("single_label", ["split", "keep"], Guess(["split" if likely else "keep"]))
        == "keep"
    ):
        if not (findings.labels_are_declared or findings.options.single_label):
            findings.notice(
                f"With {quoted(name)} as the only label, nothing can be ranked. To make a second "
                f"label of its absence, set {option} to split."
            )
        return data
    names = ["positive", "negative"] if is_class else [name, f"not {name}"]
    findings.notice(f"The two classes are read as the labels {listed(names)}; see {option}.")
    labels = np.column_stack([has, ~has & data.labelled])
    return replace(data, labels=labels, label_names=names, instance_labels=None)
