"""What two views' neighbors, their atlas and a set's instance scores come to, in words."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from miml_core.evaluation.measures import MEASURES
from miml_core.reporting.numbers import counted, fixed, p_value
from miml_core.reporting.words import in_a_row

if TYPE_CHECKING:
    from miml_core.explain.agreement import Agreement
    from miml_core.explain.atlas import Layout
    from miml_core.explain.instance_analysis import InstanceAnalysis
    from miml_core.explain.what_if import Change

_MOST_NAMED = 20


def percent(share: float) -> str:
    return f"{fixed(100 * share, 0)}%"


AGREEMENT: dict[str, tuple[str, Callable[[float], str]]] = {
    "nearest_shares": ("Nearest shares a label", percent),
    "overlap": ("Label overlap", percent),
    "average_precision": ("Average precision", fixed),
}
"""The title and the format of each figure in `SideBySide.agreement`."""


def agreement_scope(found: "Agreement") -> str:
    """Say which test bags the figures are of."""
    bags, total = counted(found.n_bags, "test bag"), len(found.view.experiment.splits)
    if not found.is_complete:
        return f"{bags}, {len(found.folds)} of {total} folds so far"
    return f"{bags}, all {total} folds" if total > 1 else f"{bags}, one split"


def agreement_verdict(found: "Agreement") -> str:
    """Give the paired test of the two sides in a sentence; empty if there is only one side."""
    if len(found.view.sides) < 2:
        return ""
    if not found.is_complete:
        return "Which side is better is told once every fold is tested."
    if (test := found.test()).empty:
        return "These labels leave nothing to test the sides by."
    row, (left, right) = test.iloc[0], found.view.sides
    p = row.get("corrected_p", row.get("jackknife_p", float("nan")))
    change = f"{MEASURES[found.measure].title.lower()} {fixed(row['difference'], signed=True)}"
    if not pd.isna(p):
        change += f", p = {p_value(p)}".replace("= <", "<")
    return f"“{right}” against “{left}”: {row['verdict'].lower()} ({change})."


def layout_note(layout: "Layout") -> str:
    return (
        f"{percent(layout.kept)} of a bag's {counted(layout.neighbors, 'true nearest neighbor')} "
        f"are among "
        f"the {counted(layout.close, 'bag')} around it in the atlas; by chance, "
        f"{percent(layout.by_chance)}."
    )


def hubs_note(table: pd.DataFrame, each: int) -> str:
    uncited = (table["citers"] == 0).sum()
    none = f"; bags with none: {uncited:,}" * bool(uncited)
    return (
        f"Each training bag cites its {each} nearest, so the average bag has "
        f"{counted(each, 'citer')}. The "
        f"top hub has {table['citers'].max():,}{none}. As "
        "a reference, a hub votes for very many bags, also where its labels are not theirs. As a "
        "citer, every bag votes equally often, which is why citers help."
    )


def instance_note(study: "InstanceAnalysis") -> str:
    """Empty if the set has no instance labels."""
    if (found := study.against_chance()) is None:
        return ""
    return (
        f"A true label's top instance carries it {percent(found[0])} of the time, against "
        f"{percent(found[1])} by chance. No model saw the instances' labels."
    )


def instances_in_words(instances: Sequence[int]) -> str:
    """Such as "instances 1 and 3", counting from 1."""
    if len(instances) > _MOST_NAMED:
        return counted(len(instances), "instance")
    return f"instance{'s' * (len(instances) > 1)} {in_a_row([str(one + 1) for one in instances])}"


def change_note(change: "Change", label: str) -> str:
    now, then = ("predicted", "lost") if change.was_predicted else ("not predicted", "gained")
    if change.removed is None:
        why = "No removal of instances changes that."
        if not change.is_exact:
            why = "A greedy search found no removal that changes that, but one may exist."
        return f"The label {label} is {now}. {why}"
    doubt = " That took a greedy search, so fewer may do." * (not change.is_exact)
    return f"The label {label} is {then} without {instances_in_words(change.removed)}.{doubt}"
