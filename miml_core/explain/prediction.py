"""From a bag's neighbors to its scores, read off the fitted model itself."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Floats, as_bags
from miml_core.models.classifiers.neighbor_classifier import NeighborClassifier
from miml_core.models.pipelines import steps_of, transformed
from miml_core.neighbors.references import NeighborGraph


@dataclass(frozen=True)
class Explanation:
    """`neighbors` has a row for each reference and citer, references first:

        bag: its index among the training bags.
        distance: from the query for a reference; to the query for one that only cites.
        reference_rank: its place among the query's references, if it is one.
        citer_rank: the query's place among its nearest, if it cites.
        votes: how often it counts.

    `counts`, `scores` and `predicted` have one entry per label. MIML-kNN's scores are
    `counts @ weights`, except for labels with one class in training. Citation-kNN has no weights:
    its scores are the counts over all votes, minus one half. If a single label occurs in training,
    `counts` has one more entry: the votes of the neighbors that lack it.
    """

    neighbors: pd.DataFrame
    counts: Floats
    weights: Floats | None
    scores: Floats
    predicted: Bools


def explain_prediction(model: Any, bag: Any) -> Explanation:
    """A bag's references and citers, and how their labels become its scores.

    Args:
        model: a fitted MIMLkNN or CitationKNN, alone or at the end of a pipeline.
        bag: an (instances, features) array.

    Example:
        >>> from miml_core import CitationKNN
        >>> model = CitationKNN(r=2, c=0).fit([[[0]], [[1]], [[9]]], [[1, 0], [1, 1], [0, 1]])
        >>> why = explain_prediction(model, [[0.2]])
        >>> why.neighbors["bag"].tolist(), why.counts.tolist()
        ([0, 1], [2.0, 1.0])
    """
    *front, last = steps_of(model)
    if not hasattr(last, "score_graph"):
        raise MIMLError(f"{type(last).__name__} does not predict from neighbors.")
    check_is_fitted(last, "search_")
    return explain_query(last, last.search_.graph(transformed(front, as_bags([bag]))), 0)


def explain_query(model: NeighborClassifier, graph: NeighborGraph, query: int) -> Explanation:
    """Explain one of the queries of a graph from the model's own search."""
    own = graph.only(query)
    references = own.references.indices[0].tolist()
    citer_ranks = dict(zip(own.citers.tolist(), own.citation_ranks.tolist(), strict=True))
    distances = dict(zip(own.citers.tolist(), own.citation_distances, strict=True))
    only_citing = sorted(citer_ranks.keys() - set(references), key=lambda b: (distances[b], b))
    distances |= dict(zip(references, own.references.distances[0], strict=True))
    bags = references + only_citing
    neighbors = pd.DataFrame(
        {
            "bag": bags,
            "distance": [distances[bag] for bag in bags],
            "reference_rank": pd.array(
                [*range(1, len(references) + 1), *[None] * len(only_citing)], "Int64"
            ),
            "citer_rank": pd.array([citer_ranks.get(bag) for bag in bags], "Int64"),
            "votes": model.votes(own).toarray()[0, bags].astype(int),
        }
    )
    scores = model.score_graph(own)
    weights = getattr(model, "weights_", None)
    return Explanation(neighbors, model.counts(own)[0], weights, scores[0], model.decide(scores)[0])
