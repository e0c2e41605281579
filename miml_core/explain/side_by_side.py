"""One fold's neighbors under two views, side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.choices import TILE_GENERATORS
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.explain.distance_spec import USUAL_SPECS, DistanceSpec
from miml_core.explain.matches import Matching
from miml_core.explain.prediction import Explanation, explain_prediction, explain_query
from miml_core.explain.side import Side
from miml_core.media.bagging import generated
from miml_core.neighbors.search import rounded
from miml_core.neighbors.sharing import distances_between


class SideBySide:
    """Bags are named by their index in the whole set. The metric sees training bags only.

    `sides` go by their views' titles, so two equal views make one side.

    Another query, r or c reuses the fitted metric and all distances from the workspace. If the
    second side cannot be fitted, as when no metric can be learned, `fault` says why.
    """

    def __init__(
        self,
        experiment: Experiment,
        fold: int,
        algorithm: str = "miml-knn",
        parameters: Overrides | None = None,
        views: Sequence[DistanceSpec] = USUAL_SPECS,
    ) -> None:
        self.experiment, self.data, self.fold = experiment, experiment.data, fold
        self.train, self.test = experiment.splits[fold].train, experiment.splits[fold].test
        self.views = tuple(view.within(experiment) for view in views)
        self.algorithm, self.parameters = algorithm, parameters
        self.sides: dict[str, Side] = {}
        self.fault: str | None = None
        for view in self.views[: 1 if self.views[0] == self.views[-1] else None]:
            try:
                own, title = view.applied(experiment), view.title_in(experiment)
                side = Side.fit(own, fold, view.entry(own, algorithm, parameters))
                self.sides[title + " (2)" * (title in self.sides)] = side
            except MIMLError as error:
                if not self.sides:
                    raise
                self.fault = str(error)

    def on_fold(self, fold: int) -> "SideBySide":
        """Give the same sides on another fold."""
        return SideBySide(self.experiment, fold, self.algorithm, self.parameters, self.views)

    @property
    def ends(self) -> tuple[Side, Side]:
        """The left and the right side, which are one if there is only one."""
        sides = list(self.sides.values())
        return sides[0], sides[-1]

    def shared_references(self) -> Floats:
        """For each test bag, the share of its references that both sides have."""
        left, right = (side.graph.references.indices for side in self.ends)
        # A bag that both sides have comes twice in a row.
        both = np.sort(np.hstack([left, right]))
        return (both[:, 1:] == both[:, :-1]).sum(axis=1) / left.shape[1]

    def is_test(self, bag: int) -> bool:
        return bag in self.test

    def row_of(self, test_bag: int) -> int:
        """A test bag's place in the arrays of a `Side`."""
        return int(np.searchsorted(self.test, test_bag))

    def references(self, side: str, test_bag: int) -> list[tuple[int, float]]:
        if not self.is_test(test_bag):
            own = self.explain(side, test_bag, other_ranks=False).neighbors
            own = own.dropna(subset="reference_rank")
            return list(zip(own["bag"].tolist(), own["distance"].tolist(), strict=True))
        found, row = self.sides[side].graph.references, self.row_of(test_bag)
        bags = self.train[found.indices[row]].tolist()
        return list(zip(bags, found.distances[row].tolist(), strict=True))

    def agreement(self, side: str) -> dict[str, float]:
        """Over all test bags: how often the nearest reference shares a label, the mean Jaccard
        overlap of the label sets with all references, and the classifier's average precision."""
        labels, own = self.data.labels, self.sides[side]
        shared, either = (
            np.column_stack(
                [
                    combine(labels[self.test], labels[self.train[column]]).sum(axis=1)
                    for column in own.graph.references.indices.T
                ]
            )
            for combine in (np.logical_and, np.logical_or)
        )
        return {
            "nearest_shares": float((shared[:, 0] > 0).mean()),
            "overlap": float(np.where(either > 0, shared / np.maximum(either, 1), 1).mean()),
            "average_precision": float(pd.Series(own.average_precision).mean()),
        }

    @property
    def has_same_bags(self) -> bool:
        """Whether an instance is the same thing on both sides."""
        return len({side.experiment.data.digest for side in self.sides.values()}) == 1

    def ranks(self, side: str, bag: int, off: Sequence[int] = ()) -> Indices:
        """Each training bag's place, from 1, by distance from `bag`, which itself comes last."""
        own = self.sides[side]
        query = [own.seen(bag, off)[0]] if off else own.space.select([bag])
        with own.experiment.workspace.active():
            row = distances_between(query, own.space.select(self.train), own.kind)
        order = np.argsort(np.where(self.train == bag, np.inf, rounded(row[0])), kind="stable")
        return np.argsort(order) + 1

    def explain(
        self, side: str, bag: int, off: Sequence[int] = (), *, other_ranks: bool = True
    ) -> Explanation:
        """A test bag as the model scored it; a training bag left out of its own neighbors.

        The instances `off` are taken out first. In the result, `bag` is an index into the whole
        set, and `other_rank` is the neighbor's place under the other view.
        """
        own = self.sides[side]
        if off:
            rest = np.delete(own.experiment.data.bags[bag], off, axis=0)
            found = explain_query(own.model, own.graph_of(bag, [rest]), 0)
        elif self.is_test(bag):
            found = explain_query(own.model, own.graph, self.row_of(bag))
        else:
            graph = own.model.search_.training_graph()
            found = explain_query(own.model, graph, int(np.searchsorted(self.train, bag)))
        places = found.neighbors["bag"].to_numpy()
        for other in self.sides.keys() - {side} if other_ranks else ():
            found.neighbors["other_rank"] = self.ranks(other, bag, off)[places]
        found.neighbors["bag"] = self.train[places]
        return found

    def matching(self, side: str, first: int, second: int) -> Matching:
        return self.sides[side].matching((first, second))

    @property
    def takes_sources(self) -> bool:
        """Whether a new picture, text or sound can be made into a bag of each side."""
        generators = (side.experiment.data.generator for side in self.sides.values())
        return all(one is not None and one not in TILE_GENERATORS for one in generators)

    def explain_source(self, source: Any) -> dict[str, Explanation]:
        """A new picture, text or sound, made into a bag and scaled as the set's own were."""
        if not self.takes_sources:
            raise MIMLError("This set's bags cannot be made from a photo, a text or a sound.")
        explanations = {}
        for name, side in self.sides.items():
            data = side.experiment.data
            bags = generated([source], str(data.generator), data)["bags"]
            explanations[name] = found = explain_prediction(side.model, side.prepare(bags)[0])
            found.neighbors["bag"] = self.train[found.neighbors["bag"]]
        return explanations

    @property
    def takes_photos(self) -> bool:
        return self.takes_sources and self.data.media.name == "pictures"

    def explain_photo(self, picture: bytes) -> dict[str, Explanation]:
        if not self.takes_photos:
            raise MIMLError("This set's bags cannot be made from a photo.")
        return self.explain_source(picture)

    def neighbor_table(self, bags: Any, off: Sequence[int] = ()) -> pd.DataFrame:
        """Every reference and citer of `bags`, under each view, by id and label name."""
        ids, names = self.data.bag_ids, self.data.labels_of
        # Without a stored matrix, each bag's ranks would take a pass over the whole set.
        other_ranks = len(bags) == 1 or self.ends[0].space.keeps_matrix
        tables = []
        for bag in bags:
            for side in self.sides:
                found = self.explain(side, bag, off, other_ranks=other_ranks).neighbors
                neighbors = found.pop("bag").tolist()
                about = {
                    "query": ids[bag],
                    "query_labels": "; ".join(names(bag)),
                    "metric": side.lower(),
                    "neighbor": [ids[other] for other in neighbors],
                    "neighbor_labels": ["; ".join(names(other)) for other in neighbors],
                }
                tables.append(pd.DataFrame(about).join(found))
        return pd.concat(tables, ignore_index=True)
