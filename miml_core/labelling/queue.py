"""The order in which a person is shown the bags to label."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from miml_core._runtime.keys import key_of
from miml_core.datasets.bags import Indices
from miml_core.datasets.search import search_bags
from miml_core.explain.surroundings import Surroundings
from miml_core.labelling.decisions import Decision
from miml_core.labelling.predictions import Predictions

COVERING, UNCERTAIN = ":covering", ":uncertain"


def nearest_first(surroundings: Surroundings, bag: int) -> Indices:
    """Order all other bags by their distance from one. No label changes that, so it is kept."""

    def rank() -> Indices:
        nearest = surroundings.nearest(bag, len(surroundings.data))
        return np.array([other for other, _ in nearest], np.intp)

    key = key_of(surroundings.space.key, surroundings.kind, "nearest first", bag)
    return surroundings.workspace.cached(key, rank)


def waiting_bags(
    surroundings: Surroundings,
    decisions: Sequence[Decision] = (),
    order: str = COVERING,
    predictions: Predictions | None = None,
    search: str = "",
    again: Sequence[int] = (),
) -> list[int]:
    """List the bags that wait for a decision. Those that were skipped come last, in their turn.

    Parameters
    ----------
    surroundings : Surroundings
        The set, after the `decisions`.
    decisions : list of dict
        What the person has decided so far.
    order : str
        COVERING, UNCERTAIN, or a label's name for its most certain bags first.
    predictions : Predictions, optional
        What all orders but the first go by. They may be from before the latest decisions.
    search : str
        Keeps the bags that fit it. One with that id comes first, and labelled ones last.
    again : list of int
        The labelled bags that wait too. Without a search they come first.
    """
    data, bags = surroundings.data, surroundings.covering_order
    places = {bag_id: bag for bag, bag_id in enumerate(data.bag_ids)}

    def sorted_by(bags: Indices, ids: Iterable[str], values: ArrayLike) -> Indices:
        keys = np.zeros(len(data))
        keys[[places[bag_id] for bag_id in ids]] = values
        return bags[np.argsort(keys[bags], kind="stable")]

    if predictions and order == UNCERTAIN:
        bags = sorted_by(bags, predictions.new.bag_ids, predictions.certainty)
    elif predictions and order in predictions.new.label_names:
        chances = predictions.probabilities[:, predictions.new.label_names.index(order)]
        bags = sorted_by(bags, predictions.new.bag_ids, -chances)
    bags = bags[~data.labelled[bags] | np.isin(bags, again)]
    if search.strip():
        bags = bags[np.isin(bags, search_bags(data, search))]
        bags = bags[np.lexsort((data.labelled[bags], bags != data.find(search)))]
    else:
        bags = bags[np.argsort(~data.labelled[bags], kind="stable")]
    put_off: dict[str, int] = {}
    for number, decision in enumerate(decisions, 1):
        for bag_id in decision.get("label", ()):
            put_off.pop(bag_id, None)
        if decision.get("skip") in places:
            put_off[decision["skip"]] = number
    return sorted_by(bags, put_off, list(put_off.values())).tolist()
