"""From a bag's neighbors to its scores, read off the fitted model itself."""

from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Bools, Floats, as_bags
from miml_core.models.classifiers.neighbor_classifier import NeighborClassifier
from miml_core.models.pipelines import steps_of, transformed
from miml_core.neighbors.references import NeighborGraph


@dataclass(frozen=True)
class Explanation:
    """An explanation shows how a bag's neighbors make its scores.

    `neighbors` has a row for each reference and citer, references first:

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


def explain_prediction(model: BaseEstimator, bag: ArrayLike) -> Explanation:
    """Find a bag's references and citers, and show how their labels become its scores.

    Parameters
    ----------
    model : estimator
        A fitted `MIMLkNN` or `CitationKNN`, alone or at the end of a pipeline.
    bag : array-like of shape (n_instances, n_features)
        The bag to explain.

    Returns
    -------
    Explanation
        Its `neighbors` are the training bags that voted, with their distances, ranks and votes.
        `counts`, `scores` and `predicted` have an entry for each label. For `MIMLkNN`, the scores
        are ``counts @ weights``.

    Examples
    --------
    >>> from miml_core import CitationKNN
    >>> model = CitationKNN(r=2, c=0).fit([[[0]], [[1]], [[9]]], [[1, 0], [1, 1], [0, 1]])
    >>> why = explain_prediction(model, [[0.2]])
    >>> why.neighbors["bag"].tolist(), why.counts.tolist()
    ([0, 1], [2.0, 1.0])
    """
    *transformers, classifier = steps_of(model)
    if not hasattr(classifier, "score_graph"):
        raise MIMLError(f"{type(classifier).__name__} does not predict from neighbors.")
    check_is_fitted(classifier, "search_")
    graph = classifier.search_.graph(transformed(transformers, as_bags([bag])))
    return explain_query(classifier, graph, 0)


def explain_query(model: NeighborClassifier, graph: NeighborGraph, query: int) -> Explanation:
    """Explain one of the queries of a graph from the model's own search."""
    graph = graph.only(query)
    references = graph.references.indices[0].tolist()
    citers = graph.citers.tolist()
    reference_ranks = {bag: rank for rank, bag in enumerate(references, 1)}
    citer_ranks = dict(zip(citers, graph.citation_ranks.tolist(), strict=True))
    distances = dict(zip(citers, graph.citation_distances, strict=True))
    only_citing = sorted({*citers} - {*references}, key=lambda bag: (distances[bag], bag))
    distances.update(zip(references, graph.references.distances[0], strict=True))
    bags = references + only_citing
    neighbors = pd.DataFrame(
        {
            "bag": bags,
            "distance": [distances[bag] for bag in bags],
            "reference_rank": pd.array(list(map(reference_ranks.get, bags)), "Int64"),
            "citer_rank": pd.array(list(map(citer_ranks.get, bags)), "Int64"),
            "votes": model.votes(graph).toarray()[0, bags].astype(int),
        }
    )
    scores, weights = model.score_graph(graph), getattr(model, "weights_", None)
    return Explanation(
        neighbors, model.counts(graph)[0], weights, scores[0], model.decide(scores)[0]
    )
