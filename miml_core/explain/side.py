"""A classifier of neighbors, fitted to one fold under one view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import clone

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.user_code import describe_fault
from miml_core.datasets.bags import (
    Bags,
    Bools,
    Floats,
    Indices,
    as_bags,
    bag_sizes,
    bag_starts,
    take,
)
from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import Experiment
from miml_core.explain.learned_metric import stretches
from miml_core.explain.matches import Matching, Pair, match_instances
from miml_core.models.classifiers.neighbor_classifier import NeighborClassifier
from miml_core.models.pipelines import fit_transformers, steps_of, transformed
from miml_core.models.ranking import ranking_by_bag
from miml_core.models.user_classes import own_packages
from miml_core.neighbors.distances import Distance
from miml_core.neighbors.distances.faults import naming
from miml_core.neighbors.references import NeighborGraph, NeighborSearch, check_neighbor_counts
from miml_core.neighbors.sharing import BagSpace, SharedBags

_TYPICAL_BAGS = 200


@dataclass(frozen=True)
class Side:
    """`space` has all bags as they leave `transformers`, which is how the classifier sees them.

    Bags go by their index in the whole set, and instances by their number in the set's own bags.
    The arrays have a row for each of the fold's test bags.
    """

    experiment: Experiment
    entry: Entry
    train: Indices
    transformers: list[Any]
    space: BagSpace
    model: NeighborClassifier
    graph: NeighborGraph
    scores: Floats
    predicted: Bools
    mistakes: Indices
    average_precision: Floats

    @classmethod
    def fit(cls, experiment: Experiment, fold: int, entry: Entry) -> "Side":
        fit = partial(_fitted, experiment, fold, entry)
        fitted = experiment.workspace.cached(key_of(experiment.key, "side", fold, entry.key), fit)
        return cls(experiment, entry, experiment.splits[fold].train, *fitted)

    @property
    def kind(self) -> Distance:
        return self.experiment.settings.distance

    def prepare(self, bags: Bags) -> Bags:
        """New or changed bags, as the classifier sees them."""
        return as_bags(transformed(self.transformers, self.experiment.prepared().transform(bags)))

    def seen(self, bag: int, off: Sequence[int] = ()) -> tuple[Floats, Indices]:
        """What the classifier sees of a bag without the instances `off`, and their numbers."""
        prepared, whole = self.experiment.prepared(), self.experiment.data.bags[bag]
        if not off:
            return self.space.bags[bag], prepared.numbers(bag)
        kept = np.delete(np.arange(len(whole)), off)
        return self.prepare([whole[kept]])[0], kept[prepared.numbers_in(whole[kept])]

    def whole_bag(self, bag: int) -> Floats:
        """All its instances as the classifier would see them, even those that a summary drops."""
        own = self.experiment.prepared().whole([self.experiment.data.bags[bag]])
        return np.asarray(transformed(self.transformers, own)[0])

    def graph_of(self, bag: int, versions: Bags) -> NeighborGraph:
        """The neighbors of changed versions of a bag, which is left out of its own neighbors."""
        search, others, seen = self.model.search_, self.train != bag, self.prepare(versions)
        names = [self.experiment.data.bag_ids[bag]] * len(seen)
        with (
            self.experiment.running(),
            naming(self.space.bags, ids=self.space.ids),
            naming(seen, "a part of bag", names),
        ):
            if others.all():
                return search.graph(seen)
            c = min(search.c, len(self.train) - 2)
            search = NeighborSearch(self.space.select(self.train[others]), search.r, c, self.kind)
            return search.graph(seen).renumbered(np.flatnonzero(others))

    def answer(self, bag: int, versions: Bags) -> tuple[Floats, Bools]:
        """The scores and the predicted labels of changed versions of a bag."""
        scores = self.model.score_graph(self.graph_of(bag, versions))
        return scores, self.model.decide(scores)

    @property
    def keeps_instances(self) -> bool:
        """A user's transformer may pool or drop them, and then they cannot be traced back."""
        return np.array_equal(bag_sizes(self.space.bags), bag_sizes(self.experiment.space().bags))

    def matching(self, bags: tuple[int, int], off: Sequence[Sequence[int]] = ((), ())) -> Matching:
        """`off` has, for each of the two bags, the instances that are switched off."""
        (first, left), (second, right) = map(self.seen, bags, off)
        with naming([first, second], ids=[self.experiment.data.bag_ids[bag] for bag in bags]):
            found = match_instances(first, second, self.kind)
        if not self.keeps_instances:
            return replace(found, matches=(), value=found.distance)
        matches = (
            replace(one, first=int(left[one.first]), second=int(right[one.second]))
            for one in found.matches
        )
        return replace(found, matches=tuple(matches))

    def telling_pair(self, bags: tuple[int, int], pairs: Sequence[Pair]) -> Pair:
        """The pair that most sets the second bag apart from other bags.

        It is the one that the fewest training bags could match: few have an instance as near to
        the first bag's. So two blanks tell nothing, however alike, if most bags have a blank.
        """
        data, own = self.experiment.data, self.whole_bag(bags[0])
        others = take(self.space.bags, self.train[:: 1 + len(self.train) // _TYPICAL_BAGS])
        chosen = sorted({pair.first for pair in pairs})
        gaps = np.minimum.reduceat(
            cdist(own[chosen], np.concatenate(others)), bag_starts(bag_sizes(others)), axis=1
        )
        usual = dict(zip(chosen, gaps, strict=True))
        first, second = (data.subset([bag]).media.stand_for_all(data.sizes[[bag]]) for bag in bags)

        def order(pair: Pair) -> tuple[bool, int, int, float]:
            wholes = int(first[pair.first]) + int(second[pair.second])
            # Rounding must not decide whether an equal gap, such as this bag's own, counts.
            rivals = int((usual[pair.first] <= pair.distance * (1 + 1e-9)).sum())
            return not pair.share, wholes, rivals, pair.distance - usual[pair.first].mean()

        return min(pairs, key=order)

    def feature_shares(self, bags: tuple[int, int], pair: Pair) -> Floats:
        """Each feature's share of a pair's squared distance; all 0 if the two are equal.

        A learned metric lets related features add up or cancel, so it has no exact shares. Each
        difference then counts by how much the metric stretches its feature.
        """
        prepared, data = self.experiment.prepared(), self.experiment.data
        ends = zip(bags, (pair.first, pair.second), strict=True)
        first, second = prepared.scaler.transform([data.bags[bag][[one]] for bag, one in ends])
        steps = (first - second)[0]
        if self.transformers:
            steps *= self.experiment.workspace.cached(
                key_of(self.space.key, "stretch"),
                lambda: stretches(*map(np.concatenate, (prepared.unprojected, self.space.bags))),
            )
        return steps**2 / ((steps**2).sum() or 1.0)


def _fitted(experiment: Experiment, fold: int, entry: Entry) -> tuple[Any, ...]:
    """The fields of a Side from `transformers` on."""
    split, labels = experiment.splits[fold], experiment.data.labels
    known, truth = labels[split.train], labels[split.test]
    *front, model = steps_of(clone(entry.estimator))
    check_neighbor_counts(model.r, model.c, len(split.train))
    # Kept on its own, so that another r or c does not fit a user's transformer again.
    key = key_of(experiment.key, "mapped", fold, front)
    try:
        front, space = experiment.workspace.cached(
            key, partial(entry.run, _mapped, experiment, split.train, front, key)
        )
    except (Exception, SystemExit) as error:
        if packages := own_packages(entry.estimator):
            raise MIMLError(describe_fault(error, packages)) from error
        raise
    with experiment.running():
        model.fit(space.select(split.train), known)
        graph = model.search_.graph(space.select(split.test))
        scores = model.score_graph(graph)
    predicted, precision = model.decide(scores), ranking_by_bag(truth, scores)["average_precision"]
    mistakes = (predicted != truth).sum(axis=1)
    return front, space, model, graph, scores, predicted, mistakes, precision


def _mapped(
    experiment: Experiment, train: Indices, front: list[Any], key: str
) -> tuple[list[Any], BagSpace]:
    """Fit the transformers to the training bags, and put all bags through them."""
    with experiment.running() as space:
        seen = fit_transformers(front, space.select(train), experiment.data.labels[train])
        if isinstance(seen, SharedBags):
            return front, seen.space
        bags = transformed(front, space.bags)
    if len(bags) != len(space.bags):
        raise MIMLError(f"transform must give as many bags as it gets, and gave {len(bags):,}.")
    return front, replace(space, bags=as_bags(bags, space.ids), key=key, is_mapped=True)
