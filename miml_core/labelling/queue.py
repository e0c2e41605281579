"""The order in which a person is shown the unlabelled bags."""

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
) -> list[int]:
    """The unlabelled bags that fit the search. Those that were skipped come last, in their turn.

    `order` is COVERING, UNCERTAIN, or a label's name for its most certain bags first. All but the
    first need the predictions `found`, which may be from before the latest decisions.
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
    skipped = [one["skip"] for one in decisions if one.get("skip") in places]
    bags = sorted_by(bags, skipped, range(1, len(skipped) + 1))
    if search.strip():
        bags = bags[np.isin(bags, search_bags(data, search))]
    return list(bags[~data.labelled[bags]].tolist())
