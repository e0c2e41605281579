"""The order in which a person is shown the bags to label."""

from collections.abc import Sequence

import numpy as np

from miml_core.datasets.bags import Indices
from miml_core.datasets.search import search_bags
from miml_core.explain.surroundings import Surroundings
from miml_core.labelling.decisions import Decision
from miml_core.labelling.predictions import Predictions

COVERING, UNCERTAIN = ":covering", ":uncertain"


def waiting_bags(
    around: Surroundings,
    decisions: Sequence[Decision] = (),
    order: str = COVERING,
    found: Predictions | None = None,
    search: str = "",
    again: Sequence[int] = (),
) -> list[int]:
    """List the bags that wait for a decision. Those that were skipped come last, in their turn.

    Args:
        around: the set, after the `decisions`.
        order: COVERING, UNCERTAIN, or a label's name for its most certain bags first. All but the
            first need the predictions `found`, which may be from before the latest decisions.
        search: keeps the bags that fit it. One with that id comes first, and labelled ones last.
        again: the labelled bags that wait too. Without a search they come first.
    """
    data, bags = around.data, around.covering_order
    places = {bag_id: bag for bag, bag_id in enumerate(data.bag_ids)}

    def sorted_by(bags: Indices, ids: Sequence[str], values: Sequence[float]) -> Indices:
        keys = np.zeros(len(data))
        keys[[places[bag_id] for bag_id in ids]] = values
        return bags[np.argsort(keys[bags], kind="stable")]

    if found and order == UNCERTAIN:
        bags = sorted_by(bags, found.new.bag_ids, found.certainty.tolist())
    elif found and order in found.new.label_names:
        chances = found.probabilities[:, found.new.label_names.index(order)]
        bags = sorted_by(bags, found.new.bag_ids, (-chances).tolist())
    bags = bags[~data.labelled[bags] | np.isin(bags, again)]
    if search.strip():
        bags = bags[np.isin(bags, search_bags(data, search))]
        bags = bags[np.lexsort((data.labelled[bags], bags != data.find(search)))]
    else:
        bags = bags[np.argsort(~data.labelled[bags], kind="stable")]
    put_off: dict[str, int] = {}
    for number, one in enumerate(decisions, 1):
        for bag_id in one.get("label", ()):
            put_off.pop(bag_id, None)
        if one.get("skip") in places:
            put_off[one["skip"]] = number
    return list(sorted_by(bags, list(put_off), list(put_off.values())).tolist())
