"""Finding test bags worth a look."""

import numpy as np

from miml_core._runtime.errors import require_choice
from miml_core.datasets.bags import Indices
from miml_core.explain.side_by_side import EUCLIDEAN, LEARNED, SideBySide

ORDERS = {
    "random": "A fair sample",
    "helped": "Most helped by learning",
    "harmed": "Most harmed by learning",
    "wrong": "Wrong predictions",
    "missed": "A missed label",
    "false": "A false label",
}


def find_cases(
    view: SideBySide,
    order: str = "random",
    label: int | None = None,
    side: str = LEARNED,
    shuffle: int = 0,
) -> Indices:
    """Test bags in one of `ORDERS`; equal ones come in a seeded random order.

    Helped and harmed go by the change in the bag's average precision. Mistakes are those made
    under `side`. `label` keeps the bags that have it, or for mistakes, those wrong about it.
    """
    require_choice("order", order, ORDERS)
    truth = view.data.labels[view.test]
    about = slice(None) if label is None else [label]
    if order in ("wrong", "missed", "false"):
        predicted = view.sides[side].predicted
        mistakes = {
            "wrong": truth != predicted,
            "missed": truth > predicted,
            "false": truth < predicted,
        }
        weight = mistakes[order][:, about].sum(axis=1)
    else:
        weight = np.ones(len(truth))
        if order != "random":
            before = view.sides[EUCLIDEAN]
            gain = view.sides.get(LEARNED, before).average_precision - before.average_precision
            weight = np.nan_to_num(gain if order == "helped" else -gain)
        if label is not None:
            weight = weight * truth[:, label]
    shuffled = np.random.default_rng([view.experiment.settings.seed, shuffle]).permutation(
        len(truth)
    )
    ordered = shuffled[np.argsort(-weight[shuffled], kind="stable")]
    return view.test[ordered[weight[ordered] > 0]]
