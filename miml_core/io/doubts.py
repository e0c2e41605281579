"""Readings that look wrong, each told with the option that changes it."""

import re
from dataclasses import replace

import numpy as np

from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import checking, report
from miml_core.datasets.bags import Bools, Floats, in_stacks
from miml_core.datasets.dataset import ALWAYS_TRAINING, Dataset
from miml_core.io.findings import Findings, listed, option_name, quoted

_FEWEST_BAGS = 5
_NEARLY_ALL = 0.8
_NO_NAME = re.compile(r"(?i)\W+|and|none|unknown|tbd|not \w+ed|.*[,;|].*")
_CODES_FOR_MISSING = (-999, -9999)
_CLASS_NAME = re.compile(r"(?i)(bag.?)?(class|label1?|target|y)")


def report_doubts(data: Dataset, findings: Findings) -> None:
    if data.n_unlabelled and findings.like is None:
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
    if "label_separator" in findings.choices and (
        odd := list(filter(_NO_NAME.fullmatch, data.label_names))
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
    lowest, steady, counts = _survey(data, findings)
    if coded := np.compress(np.isin(lowest, _CODES_FOR_MISSING), data.feature_names).tolist():
        findings.notice(
            f"-999 or -9999 is read as a value of {listed(coded, 6)}. If it means missing, empty "
            f"those cells and set {option_name('missing')}."
        )
    several = (data.sizes > 1).sum()
    if not several:
        advice = findings.advice("bag_column", "instances_in")
        findings.notice(f"Every bag has just one instance.{advice}")
    elif several >= _FEWEST_BAGS and "ignore_columns" in findings.choices:
        if steady.any():
            steady &= np.ptp([bag[0] for bag in data.bags], axis=0) > 0
        if counts.any():
            findings.notice(
                f"Read as features, although they only count each bag's rows: "
                f"{listed(np.compress(counts, data.feature_names).tolist(), 6)}. Leave them out "
                f"with {option_name('ignore_columns')} if they are no measurements."
            )
        if steady.any():
            findings.notice(
                "These features never change within a bag: "
                f"{listed(np.compress(steady, data.feature_names).tolist(), 6)}. If they are "
                f"no measurements, set {option_name('group_column')}, "
                f"{option_name('label_columns')} or {option_name('ignore_columns')}."
            )


def _survey(data: Dataset, findings: Findings) -> tuple[Floats, Bools, Bools]:
    """Each feature's lowest value, and whether within bags it stays the same, or counts up."""
    lowest = np.full(data.n_features, np.inf)
    steady, counts = np.ones((2, data.n_features), bool)
    for some, stacked in in_stacks(data.bags):
        report("Checking the bags", some.start / len(data))
        lowest = np.minimum(lowest, stacked.min(axis=0))
        undecided = np.flatnonzero(steady | counts)
        between_bags = np.cumsum(data.sizes[some])[:-1] - 1
        changes = np.delete(np.diff(stacked[:, undecided], axis=0), between_bags, axis=0)
        steady[undecided] &= (changes == 0).all(axis=0)
        counts[undecided] &= (changes == 1).all(axis=0)
    return lowest, steady, counts


def _copies(data: Dataset, findings: Findings) -> None:
    if data.folds is None or ALWAYS_TRAINING not in data.folds:
        return
    digests = np.array(list(map(key_of, checking(data.bags))))
    is_test = data.folds != ALWAYS_TRAINING
    copied = is_test & np.isin(digests, digests[~is_test])
    if copied.any():
        findings.notice(
            f"Test bags that are copies of training bags, and flatter every result "
            f"({copied.sum():,}): {listed(np.compress(copied, data.bag_ids).tolist(), 6)}. Remove "
            f"them.{findings.advice('data_file', 'label_file')}"
        )


def with_both_classes(data: Dataset, is_two_class_format: bool, findings: Findings) -> Dataset:
    """Nothing ranks a single label, so a class of 0 or 1 becomes two labels."""
    if data.n_labels > 1 or findings.like is not None:
        return data
    [name], [has] = data.label_names, data.labels.T
    is_class = bool(_CLASS_NAME.fullmatch(name))
    likely = (is_class or is_two_class_format) and not findings.labels_are_declared
    option = option_name("single_label")
    if (
        findings.settle("single_label", ["split", "keep"], ["split" if likely else "keep"], "")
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
