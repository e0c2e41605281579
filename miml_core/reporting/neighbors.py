"""What two views' neighbors, their atlas and a set's instance scores come to, in words."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from miml_core.reporting.numbers import fixed

if TYPE_CHECKING:
    from miml_core.explain.atlas import Layout
    from miml_core.explain.instance_study import InstanceStudy


def percent(share: float) -> str:
    return f"{fixed(100 * share, 0)}%"


AGREEMENT: dict[str, tuple[str, Callable[[float], str], str]] = {
    "nearest_shares": (
        "Nearest shares a label",
        percent,
        "The nearest reference has one of the test bag's labels.",
    ),
    "overlap": (
        "Label overlap",
        percent,
        "Shared labels over all labels of the two, averaged over the r references.",
    ),
    "average_precision": ("Average precision", fixed, "Of the chosen classifier."),
}
"""The title, the format and the meaning of each figure in `SideBySide.agreement`."""


def layout_note(layout: "Layout") -> str:
    return (
        f"{percent(layout.kept)} of a bag's {layout.neighbors} true nearest neighbors are among "
        f"the {layout.close} bags around it in the atlas; by chance, {percent(layout.by_chance)}."
    )


def hubs_note(table: pd.DataFrame, each: int) -> str:
    uncited = (table["citers"] == 0).sum()
    none = f"; bags with none: {uncited:,}" * bool(uncited)
    return (
        f"Each training bag cites its {each} nearest, so the average bag has {each} citers. The "
        f"top hub has {table['citers'].max():,}{none}. As "
        "a reference, a hub votes for very many bags, also where its labels are not theirs. As a "
        "citer, every bag votes equally often, which is why citers help."
    )


def instance_note(study: "InstanceStudy") -> str:
    """Empty if the set has no instance labels."""
    if (found := study.against_chance()) is None:
        return ""
    return (
        f"A true label's top instance carries it {percent(found[0])} of the time, against "
        f"{percent(found[1])} by chance. No model saw the instances' labels."
    )
