"""What two views' neighbors, their atlas and a set's instance scores come to, in words."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from miml_core.reporting.numbers import counted, fixed

if TYPE_CHECKING:
    from miml_core.explain.atlas import Layout
    from miml_core.explain.instance_study import InstanceStudy

_RULES = {
    "average": "Every instance is matched to its nearest in the other bag, and the distance is the "
    "mean of all matches. Two instances that choose each other count twice.",
    "maximal": "Every instance is matched to its nearest in the other bag, and the longest match "
    "is the distance.",
    "minimal": "The closest pair of instances is the distance.",
    "minmax": "Every instance of the first bag is matched to its farthest in the other, and the "
    "shortest of those matches is the distance.",
}


def matching_rule(kind: str) -> str:
    return _RULES[kind]


def percent(share: float) -> str:
    return f"{fixed(100 * share, 0)}%"


AGREEMENT: dict[str, tuple[str, Callable[[float], str]]] = {
    "nearest_shares": ("Nearest shares a label", percent),
    "overlap": ("Label overlap", percent),
    "average_precision": ("Average precision", fixed),
}
"""The title and the format of each figure in `SideBySide.agreement`."""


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


def instance_note(study: "InstanceStudy") -> str:
    """Empty if the set has no instance labels."""
    if (found := study.against_chance()) is None:
        return ""
    return (
        f"A true label's top instance carries it {percent(found[0])} of the time, against "
        f"{percent(found[1])} by chance. No model saw the instances' labels."
    )
