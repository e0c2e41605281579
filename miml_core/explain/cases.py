"""Finding test bags worth a look."""

import numpy as np

from miml_core.datasets.bags import Indices
from miml_core.explain.distance_spec import USUAL_SPECS
from miml_core.explain.side_by_side import SideBySide, share_in_common

ORDERS = {
    "random": "A fair sample",
    "helped": "Most helped by learning",
    "harmed": "Most harmed by learning",
    "different": "Fewest shared references",
}


def orders_for(side_by_side: SideBySide) -> dict[str, str]:
    """Title the orders of `find_cases` for these two sides."""
    if side_by_side.specs == USUAL_SPECS:
        return ORDERS
    return ORDERS | {"helped": "Better on the right", "harmed": "Better on the left"}


def find_cases(
    side_by_side: SideBySide,
    order: str = "random",
    label: int | None = None,
    shuffle: int = 0,
) -> Indices:
    """List test bags in one of `ORDERS`; equal ones come in a seeded random order.

    Helped and harmed go by the change in a bag's mistakes, and then in its average precision.
    `label` keeps the bags that have it.
    """
    before, after = side_by_side.ends
    ranking = np.nan_to_num(after.average_precision - before.average_precision).round(12)
    # Precision changes by less than 1, so half of it only orders equal numbers of mistakes.
    gain = before.mistakes - after.mistakes + ranking / 2
    different = 1 - share_in_common(before.references, after.references)
    weight = {
        "random": np.ones(len(gain)),
        "helped": gain,
        "harmed": -gain,
        "different": different,
    }[order]
    if label is not None:
        weight = weight * side_by_side.data.labels[side_by_side.test, label]
    random = np.random.default_rng([side_by_side.experiment.settings.seed, shuffle])
    shuffled = random.permutation(len(weight))
    ordered = shuffled[np.argsort(-weight[shuffled], kind="stable")]
    return side_by_side.test[ordered[weight[ordered] > 0]]
