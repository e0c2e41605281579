"""Finding test bags worth a look."""

import numpy as np

from miml_core._runtime.errors import require_choice
from miml_core.datasets.bags import Indices
from miml_core.explain.distance_spec import USUAL_SPECS
from miml_core.explain.side_by_side import SideBySide

ORDERS = {
    "random": "A fair sample",
    "helped": "Most helped by learning",
    "harmed": "Most harmed by learning",
    "different": "Fewest shared references",
    "wrong": "Wrong predictions",
    "missed": "A missed label",
    "false": "A false label",
}
CHANGE_ORDERS = ("helped", "harmed")
MISTAKE_ORDERS = ("wrong", "missed", "false")


def orders_for(side_by_side: SideBySide) -> dict[str, str]:
    """Title the orders of `find_cases` for these two sides."""
    if side_by_side.specs == USUAL_SPECS:
        return ORDERS
    return ORDERS | {"helped": "Better on the right", "harmed": "Better on the left"}


def find_cases(
    side_by_side: SideBySide,
    order: str = "random",
    label: int | None = None,
    side: str | None = None,
    shuffle: int = 0,
) -> Indices:
    """List test bags in one of `ORDERS`; equal ones come in a seeded random order.

    Helped and harmed go by the change in a bag's mistakes, and then in its average precision. The
    other mistakes are those made under `side`, or else the right one. `label` keeps the bags that
    have it, or for those orders, the bags that are wrong about it.
    """
    require_choice("order", order, ORDERS)
    truth = side_by_side.data.labels[side_by_side.test]
    if order in MISTAKE_ORDERS:
        predicted = (side_by_side.sides[side] if side else side_by_side.ends[1]).predicted
        wrong = {
            "wrong": truth != predicted,
            "missed": truth > predicted,
            "false": truth < predicted,
        }
        weight = wrong[order].sum(axis=1) if label is None else wrong[order][:, label].astype(int)
    else:
        weight = np.ones(len(truth))
        if order in CHANGE_ORDERS:
            before, after = side_by_side.ends
            ranking = np.nan_to_num(after.average_precision - before.average_precision).round(12)
            # Precision changes by less than 1, so half of it only orders equal numbers of mistakes.
            gain = before.mistakes - after.mistakes + ranking / 2
            weight = gain if order == "helped" else -gain
        elif order == "different":
            weight = 1 - side_by_side.shared_references()
        if label is not None:
            weight = weight * truth[:, label]
    random = np.random.default_rng([side_by_side.experiment.settings.seed, shuffle])
    shuffled = random.permutation(len(truth))
    ordered = shuffled[np.argsort(-weight[shuffled], kind="stable")]
    return side_by_side.test[ordered[weight[ordered] > 0]]
