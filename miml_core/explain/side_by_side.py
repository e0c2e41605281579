"""One fold's neighbors, found in two ways and set side by side."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.choices import TILE_GENERATORS
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.explain.distance_spec import USUAL_SPECS, DistanceSpec
from miml_core.explain.prediction import Explanation, explain_prediction, explain_query
from miml_core.explain.side import Side
from miml_core.media.bagging import generated
from miml_core.neighbors.search import rounded
from miml_core.neighbors.sharing import distances_between


def share_in_common(left: Indices, right: Indices) -> Floats:
    """Give for each row of two tables of references the share that both have."""
    # A bag that both have comes twice in a row.
    return (np.diff(np.sort(np.hstack([left, right]))) == 0).sum(axis=1) / left.shape[1]


class SideBySide:
    """This holds a classifier of neighbors for each of two `specs`, both fitted to one fold.

    Bags go by their index in the whole set, and a metric sees training bags only. `sides` go by
    their titles, and two equal specs make one side. If the second side cannot be fitted, as when
    no metric can be learned, `fault` says why.

    Another query, r or c reuses the fitted metric and all distances from the workspace.
    """

    def __init__(
        self,
        experiment: Experiment,
        fold: int,
        algorithm: str = "miml-knn",
        parameters: Overrides | None = None,
        specs: Sequence[DistanceSpec] = USUAL_SPECS,
    ) -> None:
        self.experiment, self.data, self.fold = experiment, experiment.data, fold
        self.train, self.test = experiment.splits[fold].train, experiment.splits[fold].test
        self.specs = specs = tuple(spec.within(experiment) for spec in specs)
        self.algorithm, self.parameters = algorithm, parameters
        self.sides: dict[str, Side] = {}
        self.fault = ""
        for spec in specs[:1] if specs[0] == specs[-1] else specs:
            try:
                changed, title = spec.applied(experiment), spec.title_in(experiment)
                if title in self.sides:
                    title += " (2)"
                self.sides[title] = Side(changed, fold, spec.entry(changed, algorithm, parameters))
            except MIMLError as error:
                if not self.sides:
                    raise
                self.fault = str(error)

    def on_fold(self, fold: int) -> "SideBySide":
        """Fit the same sides to another fold."""
        return SideBySide(self.experiment, fold, self.algorithm, self.parameters, self.specs)

    @property
    def ends(self) -> tuple[Side, Side]:
        """The left and the right side, which are the same if there is only one."""
        sides = list(self.sides.values())
        return sides[0], sides[-1]

    def references(self, side: str, bag: int) -> list[tuple[int, float]]:
        """List a bag's references with their distances, nearest first."""
        graph, row = self.sides[side].query(bag)
        bags = self.train[graph.references.indices[row]].tolist()
        return list(zip(bags, graph.references.distances[row].tolist(), strict=True))

    @property
    def has_same_bags(self) -> bool:
        """Whether an instance is the same thing on both sides."""
        return len({side.experiment.data.digest for side in self.ends}) == 1

    def ranks(self, side: str, bag: int, off: Sequence[int] = ()) -> Indices:
        """Give each training bag's place, from 1, by distance from `bag`, which comes last."""
        fitted = self.sides[side]
        query = [fitted.seen(bag, off)[0]] if off else fitted.space.select([bag])
        with fitted.experiment.workspace.active():
            [row] = distances_between(query, fitted.space.select(self.train), fitted.kind)
        order = np.argsort(np.where(self.train == bag, np.inf, rounded(row)), kind="stable")
        return np.argsort(order) + 1

    def explain(
        self, side: str, bag: int, off: Sequence[int] = (), *, other_ranks: bool = True
    ) -> Explanation:
        """Explain a test bag as the model scored it, or a training bag without itself.

        The instances `off` are taken out first. In the result, `bag` is an index into the whole
        set, and `other_rank` is the neighbor's place on the other side.
        """
        explanation = explain_query(self.sides[side].model, *self.sides[side].query(bag, off))
        neighbors = explanation.neighbors
        for other in self.sides:
            if other_ranks and other != side:
                neighbors["other_rank"] = self.ranks(other, bag, off)[neighbors["bag"]]
        neighbors["bag"] = self.train[neighbors["bag"]]
        return explanation

    @property
    def takes_sources(self) -> bool:
        """Whether a new picture, text or sound can be made into a bag of each side."""
        generators = {side.experiment.data.generator for side in self.ends}
        return generators.isdisjoint([None, *TILE_GENERATORS])

    def explain_source(self, source: bytes | str) -> dict[str, Explanation]:
        """Explain a new picture, text or sound, made into a bag as the set's own were.

        This needs `takes_sources`.
        """
        explanations = {}
        for title, side in self.sides.items():
            data = side.experiment.data
            [bag] = side.prepare(generated([source], str(data.generator), data)["bags"])
            explanations[title] = explanation = explain_prediction(side.model, bag)
            explanation.neighbors["bag"] = self.train[explanation.neighbors["bag"]]
        return explanations

    def neighbor_table(self, bags: Collection[int], off: Sequence[int] = ()) -> pd.DataFrame:
        """List every reference and citer of `bags` on each side, by id and label names."""
        ids, labels_of = self.data.bag_ids, self.data.labels_of
        # Without a stored matrix, each bag's ranks would take a pass over the whole set.
        other_ranks = len(bags) == 1 or self.ends[0].space.keeps_matrix
        tables = []
        for bag in bags:
            for side in self.sides:
                table = self.explain(side, bag, off, other_ranks=other_ranks).neighbors
                neighbors = table.pop("bag")
                names = {
                    "query": ids[bag],
                    "query_labels": "; ".join(labels_of(bag)),
                    "metric": side.lower(),
                    "neighbor": [ids[neighbor] for neighbor in neighbors],
                    "neighbor_labels": ["; ".join(labels_of(neighbor)) for neighbor in neighbors],
                }
                tables.append(pd.DataFrame(names).join(table))
        return pd.concat(tables, ignore_index=True)
