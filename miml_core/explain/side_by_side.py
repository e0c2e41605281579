"""One fold's neighbors under the Euclidean and the learned distance, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.datasets.generators import get_generator, make_bags
from miml_core.evaluation.entries import Entry, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.explain.matches import Matching, match_instances
from miml_core.explain.prediction import Explanation, explain_prediction, explain_query
from miml_core.models.neighbor_classifier import NeighborClassifier
from miml_core.models.pipelines import fit_transformers, steps_of, transformed
from miml_core.models.ranking import ranking_by_bag
from miml_core.neighbors.references import NeighborGraph, check_neighbor_counts
from miml_core.neighbors.search import rounded
from miml_core.neighbors.sharing import BagSpace, distances_between

EUCLIDEAN, LEARNED = "Euclidean", "Learned"


@dataclass(frozen=True)
class Side:
    """A classifier fitted under one distance, and what it makes of the fold's test bags.

    `space` has all bags as they leave `transformers`, which is how the classifier sees them.
    """

    transformers: list[Any]
    space: BagSpace
    model: NeighborClassifier
    graph: NeighborGraph
    predicted: Bools
    mistakes: Indices
    average_precision: Floats


def both_distances(
    experiment: Experiment, algorithm: str, parameters: Overrides | None = None
) -> dict[str, Entry]:
    names = {EUCLIDEAN: algorithm, LEARNED: f"{algorithm}+metric"}
    return {side: make_entry(experiment, name, parameters) for side, name in names.items()}


def _fit_side(experiment: Experiment, fold: int, entry: Entry, progress: Progress) -> Side:
    split, labels = experiment.splits[fold], experiment.data.labels
    known, truth = labels[split.train], labels[split.test]
    *front, model = steps_of(clone(entry.estimator))
    check_neighbor_counts(model.r, model.c, len(split.train))
    with single_blas_thread():
        space = fit_transformers(front, experiment.space(progress).select(split.train), known).space
        space.lists(model.distance, max(model.r, model.c), len(split.train))
        # The side outlives this request, so it must not keep reporting to it.
        space = replace(space, progress=silent)
        model.fit(space.select(split.train), known)
        graph = model.search_.graph(space.select(split.test))
        scores = model.score_graph(graph)
    predicted, precision = model.decide(scores), ranking_by_bag(truth, scores)["average_precision"]
    return Side(front, space, model, graph, predicted, (predicted != truth).sum(axis=1), precision)


class SideBySide:
    """Bags are named by their index in the whole set. The metric sees training bags only.

    Another query, r or c reuses the fitted metric and all distances from the workspace. If the
    second side cannot be fitted, as when no metric can be learned, `fault` says why.
    """

    def __init__(
        self,
        experiment: Experiment,
        fold: int,
        entries: Mapping[str, Entry],
        progress: Progress = silent,
    ) -> None:
        self.experiment, self.data, self.fold = experiment, experiment.data, fold
        self.train, self.test = experiment.splits[fold].train, experiment.splits[fold].test
        self.kind, self.entries = experiment.settings.distance, entries
        self.sides: dict[str, Side] = {}
        self.fault: str | None = None
        for name, entry in entries.items():
            fit = partial(_fit_side, experiment, fold, entry, progress)
            try:
                key = key_of(experiment.key, "side", fold, entry.key)
                self.sides[name] = experiment.workspace.cached(key, fit)
            except MIMLError as error:
                if not self.sides:
                    raise
                self.fault = str(error)

    def is_test(self, bag: int) -> bool:
        return bag in self.test

    def row_of(self, test_bag: int) -> int:
        """A test bag's place in the arrays of a `Side`."""
        return int(np.searchsorted(self.test, test_bag))

    def references(self, side: str, test_bag: int) -> list[tuple[int, float]]:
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

    def ranks(self, side: str, bag: int) -> Indices:
        """Each training bag's place, from 1, by distance from `bag`, which itself comes last."""
        space = self.sides[side].space
        row = distances_between(space.select([bag]), space.select(self.train), self.kind)
        order = np.argsort(np.where(self.train == bag, np.inf, rounded(row[0])), kind="stable")
        return np.argsort(order) + 1

    def explain(self, side: str, bag: int, *, other_ranks: bool = True) -> Explanation:
        """A test bag as the model scored it; a training bag left out of its own neighbors.

        In the result, `bag` is an index into the whole set, and `other_rank` is the neighbor's
        place under the other distance.
        """
        own = self.sides[side]
        if self.is_test(bag):
            found = explain_query(own.model, own.graph, self.row_of(bag))
        else:
            graph = own.model.search_.training_graph()
            found = explain_query(own.model, graph, int(np.searchsorted(self.train, bag)))
        places = found.neighbors["bag"].to_numpy()
        for other in self.sides.keys() - {side} if other_ranks else ():
            found.neighbors["other_rank"] = self.ranks(other, bag)[places]
        found.neighbors["bag"] = self.train[places]
        return found

    def matching(self, side: str, first: int, second: int) -> Matching:
        bags = self.sides[side].space.bags
        return match_instances(bags[first], bags[second], self.kind)

    def explain_photo(self, picture: bytes) -> dict[str, Explanation]:
        """A new photo, made into a bag and scaled as the set's own pictures were."""
        if self.data.generator is None:
            raise MIMLError("This set's bags cannot be made from a photo.")
        bags, _ = make_bags([picture], get_generator(self.data.generator))
        if bags[0].shape[1] != self.data.n_features:
            raise MIMLError("This set's bags were made with another model than the one at hand.")
        scaled = self.experiment.scaled()[0].transform(bags)
        explanations = {}
        for name, side in self.sides.items():
            seen = transformed(side.transformers, scaled)
            explanations[name] = found = explain_prediction(side.model, seen[0])
            found.neighbors["bag"] = self.train[found.neighbors["bag"]]
        return explanations

    def neighbor_table(self, bags: Any) -> pd.DataFrame:
        """Every reference and citer of `bags`, under each distance, by id and label name."""
        ids, names = self.data.bag_ids, self.data.labels_of
        # Without a stored matrix, each bag's ranks would take a pass over the whole set.
        other_ranks = len(bags) == 1 or self.sides[EUCLIDEAN].space.keeps_matrix
        tables = []
        for bag in bags:
            for side in self.sides:
                found = self.explain(side, bag, other_ranks=other_ranks).neighbors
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
