"""A classifier of neighbors, fitted to one fold with one way of measuring between bags."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import normalize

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
)
from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import Experiment
from miml_core.explain.instance_space import InstanceSpace
from miml_core.explain.learned_metric import stretches
from miml_core.explain.matches import Matching, Pair, match_instances
from miml_core.models.classifiers.neighbor_classifier import NeighborClassifier
from miml_core.models.pipelines import fit_transformers, steps_of, transformed
from miml_core.models.ranking import ranking_by_bag
from miml_core.models.user_classes import own_packages
from miml_core.neighbors.distances.faults import naming
from miml_core.neighbors.references import NeighborGraph, NeighborSearch, check_neighbor_counts
from miml_core.neighbors.sharing import BagSpace, SharedBags


class Side:
    """A side is an entry's classifier of neighbors, fitted to one fold, with its test answers.

    `space` has all bags as they leave `transformers`, which is how the classifier sees them. Bags
    go by their index in the whole set, and instances by their number in the set's own bags.
    `graph`, `references`, `scores`, `predicted`, `mistakes` and `average_precision` have a row for
    each test bag.
    """

    def __init__(self, experiment: Experiment, fold: int, entry: Entry) -> None:
        self.experiment, self.entry, self.kind = experiment, entry, experiment.settings.distance
        self.train, self.test = experiment.splits[fold].train, experiment.splits[fold].test
        key = key_of(experiment.key, "side", fold, entry.key)
        self.transformers, self.space, self.model, self.graph, self.scores = (
            experiment.workspace.cached(key, partial(self._fit, fold))
        )
        truth = experiment.data.labels[self.test]
        self.references = self.train[self.graph.references.indices]
        self.predicted = self.model.decide(self.scores)
        self.mistakes = (self.predicted != truth).sum(axis=1)
        self.average_precision = ranking_by_bag(truth, self.scores)["average_precision"]

    def _fit(
        self, fold: int
    ) -> tuple[list[BaseEstimator], BagSpace, NeighborClassifier, NeighborGraph, Floats]:
        experiment, entry = self.experiment, self.entry
        *transformers, model = steps_of(clone(entry.estimator))
        check_neighbor_counts(model.r, model.c, len(self.train))
        # Kept on its own, so that another r or c does not fit a user's transformer again.
        key = key_of(experiment.key, "mapped", fold, transformers)
        try:
            transformers, space = experiment.workspace.cached(
                key, partial(entry.run, _map_bags, experiment, self.train, transformers, key)
            )
        except (Exception, SystemExit) as error:
            if packages := own_packages(entry.estimator):
                raise MIMLError(describe_fault(error, packages)) from error
            raise
        with experiment.running():
            model.fit(space.select(self.train), experiment.data.labels[self.train])
            graph = model.search_.graph(space.select(self.test))
            return transformers, space, model, graph, model.score_graph(graph)

    def prepare(self, bags: Bags) -> Bags:
        """Give new or changed bags as the classifier sees them."""
        return as_bags(transformed(self.transformers, self.experiment.prepared().transform(bags)))

    def seen(self, bag: int, off: Sequence[int] = ()) -> tuple[Floats, Indices]:
        """Give what the classifier sees of a bag without the instances `off`, and their numbers."""
        prepared, whole = self.experiment.prepared(), self.experiment.data.bags[bag]
        if not off:
            return self.space.bags[bag], prepared.numbers(bag)
        kept = np.delete(np.arange(len(whole)), off)
        return self.prepare([whole[kept]])[0], kept[prepared.numbers_in(whole[kept])]

    def query(self, bag: int, off: Sequence[int] = ()) -> tuple[NeighborGraph, int]:
        """Give a graph with a bag's neighbors, without the instances `off`, and its row there."""
        if off:
            return self.graph_of(bag, [np.delete(self.experiment.data.bags[bag], off, axis=0)]), 0
        if bag in self.test:
            return self.graph, int(np.searchsorted(self.test, bag))
        return self.model.search_.training_graph(), int(np.searchsorted(self.train, bag))

    def graph_of(self, bag: int, versions: Bags) -> NeighborGraph:
        """Find the neighbors of changed versions of a bag, which is not among them itself."""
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
        """Give the scores and the predicted labels of changed versions of a bag."""
        scores = self.model.score_graph(self.graph_of(bag, versions))
        return scores, self.model.decide(scores)

    @cached_property
    def instances(self) -> InstanceSpace | None:
        """Its metric between instances; None if a user's transformer pools or drops them."""
        experiment = self.experiment
        if not np.array_equal(bag_sizes(self.space.bags), bag_sizes(experiment.space().bags)):
            return None
        return InstanceSpace(
            experiment.data,
            experiment.prepared(),
            experiment.workspace,
            self.space.key,
            self.kind,
            self.transformers,
        )

    def matching(self, bags: tuple[int, int], off: Sequence[Sequence[int]] = ((), ())) -> Matching:
        """Match two bags' instances. `off` has, for each bag, those that are switched off."""
        (first, left), (second, right) = map(self.seen, bags, off)
        with naming([first, second], ids=[self.experiment.data.bag_ids[bag] for bag in bags]):
            matching = match_instances(first, second, self.kind)
        if self.instances is None:
            return replace(matching, matches=(), value=matching.distance)
        renumbered = tuple(
            replace(match, first=int(left[match.first]), second=int(right[match.second]))
            for match in matching.matches
        )
        return replace(matching, matches=renumbered)

    def feature_shares(self, bags: tuple[int, int], pair: Pair) -> Floats:
        """Give each feature's share of a pair's squared distance; all 0 if the two are equal.

        A learned metric lets related features add up or cancel, so it has no exact shares. Each
        difference then counts by how much the metric stretches its feature.
        """
        prepared, whole = self.experiment.prepared(), self.experiment.data.bags
        [first], [second] = prepared.scaler.transform(
            [whole[bags[0]][[pair.first]], whole[bags[1]][[pair.second]]]
        )
        if self.instances and self.instances.by_angle:
            first, second = normalize([first, second])
        steps = first - second
        if self.transformers:
            steps *= self.experiment.workspace.cached(
                key_of(self.space.key, "stretch"),
                lambda: stretches(*map(np.concatenate, (prepared.unprojected, self.space.bags))),
            )
        return steps**2 / ((steps**2).sum() or 1.0)


def _map_bags(
    experiment: Experiment, train: Indices, transformers: list[BaseEstimator], key: str
) -> tuple[list[BaseEstimator], BagSpace]:
    """Fit the transformers to the training bags, and put all bags through them."""
    with experiment.running() as space:
        seen = fit_transformers(transformers, space.select(train), experiment.data.labels[train])
        if isinstance(seen, SharedBags):
            return transformers, seen.space
        bags = transformed(transformers, space.bags)
    if len(bags) != len(space.bags):
        raise MIMLError(f"transform must give as many bags as it gets, and gave {len(bags):,}.")
    return transformers, replace(space, bags=as_bags(bags, space.ids), key=key, is_mapped=True)
