"""References and citers.

References are a query's r nearest training bags. Citers are the training bags that have the query
among their own c nearest. A bag is not its own neighbor, equal distances go to the lower index,
and a test bag counts as coming after every training bag, so it must be strictly nearer than a
training bag's c-th nearest. Test bags never affect each other.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from miml_core._runtime.errors import MIMLError, require_count
from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core._runtime.timing import fetch
from miml_core.datasets.bags import Bags, Floats, Indices, take
from miml_core.neighbors.distances import Distance, as_distance, bag_distances
from miml_core.neighbors.distances.faults import naming
from miml_core.neighbors.search import (
    Nearest,
    Shortlist,
    blocks,
    nearest_among,
    nearest_others,
    rounded,
)
from miml_core.neighbors.sharing import SharedBags, distances_key, is_shared

_Links = tuple[Indices, Indices, Floats]
"""Three parallel arrays: a query, a training bag, and the distance from that bag to the query."""


@dataclass(frozen=True)
class NeighborGraph:
    """Some queries' references and citers, good for every r and c up to those searched.

    The citation arrays are parallel and ordered by `citation_ranks`: the query's place, from 1,
    among the citer's nearest. `reference_ranks` is the citer's place among the query's
    references, or one past the last.
    """

    references: Nearest
    cited: Indices
    citers: Indices
    citation_distances: Floats
    citation_ranks: Indices
    reference_ranks: Indices

    @classmethod
    def of(cls, references: Nearest, links: _Links, ranks: Indices) -> "NeighborGraph":
        """Build the graph from the references, and from the citations with their ranks."""
        # Small integers are sorted several times as fast.
        order = np.argsort(ranks.astype(np.min_scalar_type(ranks.max(initial=0))), kind="stable")
        cited, citers, distances = links[0][order], links[1][order], links[2][order]
        depth = references.indices.shape[1]
        reference_ranks = np.full(len(cited), depth + 1)
        for place, nearest in enumerate(np.ascontiguousarray(references.indices.T), 1):
            reference_ranks[nearest[cited] == citers] = place
        return cls(references, cited, citers, distances, ranks[order], reference_ranks)

    def only(self, query: int) -> "NeighborGraph":
        """Take the graph of one of the queries."""
        row, is_cited = slice(query, query + 1), self.cited == query
        return NeighborGraph(
            Nearest(self.references.indices[row], self.references.distances[row]),
            np.zeros(is_cited.sum(), np.intp),
            self.citers[is_cited],
            self.citation_distances[is_cited],
            self.citation_ranks[is_cited],
            self.reference_ranks[is_cited],
        )

    def renumbered(self, numbers: Indices) -> "NeighborGraph":
        """Return the same graph, in which training bag i is called `numbers[i]`."""
        references = replace(self.references, indices=numbers[self.references.indices])
        return replace(self, references=references, citers=numbers[self.citers])

    @cached_property
    def _voters(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The query and the training bag of every link, as two parallel arrays.

        References come first, from the farthest to the nearest, and then citers by rising rank.
        So the links of any r and c lie side by side around the middle, and one slice gets them.
        """
        n_queries, depth = self.references.indices.shape
        queries = np.concatenate([np.tile(np.arange(n_queries), depth), self.cited])
        bags = np.concatenate([self.references.indices.T[::-1].ravel(), self.citers])
        return queries.astype(np.int32), bags.astype(np.int32)

    def votes(self, n_training: int, r: int, c: int, count_twice: bool) -> coo_array:
        """Count how often each training bag votes for each query: (queries, training bags)."""
        n_queries, depth = self.references.indices.shape
        citations = np.searchsorted(self.citation_ranks, c, side="right")
        run = slice(n_queries * (depth - r), n_queries * depth + citations)
        weights = np.ones(n_queries * r + citations)
        if not count_twice:
            weights[n_queries * r :] = self.reference_ranks[:citations] > r
        queries, bags = self._voters
        return coo_array((weights, (queries[run], bags[run])), shape=(n_queries, n_training))


def require_training_bags(name: str, value: int, needed: int, n_training: int) -> None:
    """Refuse a number of neighbors that needs more training bags than there are."""
    if needed > n_training:
        raise MIMLError(
            f"{name} = {value} needs at least {needed} training bags, and there are "
            f"{n_training}. Lower {name} or use more bags."
        )


def check_neighbor_counts(r: int, c: int, n_training: int, *, own_references: bool = True) -> None:
    """Refuse an r or a c that so many training bags cannot supply.

    With `own_references`, the training bags need r references too, and cannot use themselves.
    """
    require_count("r", r, 1)
    require_count("c", c, 0)
    require_training_bags("r", r, r + 1 if own_references else r, n_training)
    require_training_bags("c", c, c + 1, n_training)
    check_memory(100 * n_training * max(r, c), f"Keeping {max(r, c):,} neighbors per bag")


class NeighborSearch:
    """A search among training bags, for up to r references and for the citers of up to c."""

    def __init__(self, bags: Bags, r: int, c: int, kind: Distance) -> None:
        check_neighbor_counts(r, c, len(bags), own_references=False)
        self.bags, self.r, self.c, self.kind = bags, r, c, kind
        depth = min(max(r, c), len(bags) - 1)
        if is_shared(bags) and _ascending(bags):
            self._among_training = _nearest_from_lists(
                self._lists(bags, bags), bags, bags, depth, kind
            )
        else:
            with naming(bags, "training bag"):
                self._among_training = nearest_others(bags, depth, kind)

    def training_graph(self) -> NeighborGraph:
        """Find the neighbors of the training bags, each of which is left out of its own."""
        nearest, n, c = self._among_training, len(self.bags), self.c
        links = (
            nearest.indices[:, :c].ravel(),
            np.arange(n).repeat(c),
            nearest.distances[:, :c].ravel(),
        )
        references = Nearest(nearest.indices[:, : self.r], nearest.distances[:, : self.r])
        return NeighborGraph.of(references, links, np.tile(np.arange(1, c + 1), n))

    def graph(self, queries: Bags) -> NeighborGraph:
        """Find the references and citers of new bags."""
        bags = self.bags
        reach = self._among_training.distances[:, self.c - 1] if self.c else np.zeros(len(bags))
        if (
            is_shared(bags)
            and bags.shares_space_with(queries)
            and _ascending(bags)
            and _ascending(queries)
            and not np.isin(queries.indices, bags.indices).any()
        ):
            lists = self._lists(queries, bags)
            references = _nearest_from_lists(lists, queries, bags, self.r, self.kind)
            links = _links_from_lists(lists, queries, bags, reach, self.kind)
        else:
            with naming(queries), naming(bags, "training bag"):
                references, links = _scan(queries, bags, self.r, reach, self.kind)
        _, citers, distances = links
        ranks = np.ones(len(citers), np.intp)
        for place in range(self.c):
            ranks += self._among_training.distances[citers, place] <= distances
        return NeighborGraph.of(references, links, ranks)

    def _lists(self, queries: SharedBags, bags: SharedBags) -> Nearest:
        """Fetch the whole space's lists of nearest bags, and charge these queries their share."""
        return fetch(
            distances_key(bags.space.key, self.kind),
            lambda: bags.space.lists(self.kind, max(self.r, self.c), len(bags)),
            queries.share_of_work(bags, as_distance(self.kind).symmetric),
        )


def _ascending(bags: SharedBags) -> bool:
    """Tell whether the space's lists break ties as the selection's own order would."""
    return bool((np.diff(bags.indices) > 0).all())


def _joined(parts: list[_Links]) -> _Links:
    cited, citers, distances = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return cited, citers, distances


def _scan(
    queries: Bags, bags: Bags, r: int, reach: Floats, kind: Distance
) -> tuple[Nearest, _Links]:
    """Measure every pair. A bag cites the queries that are nearer to it than its `reach`."""
    shortlist = Shortlist(len(queries), r)
    parts: list[_Links] = []
    is_same_back = as_distance(kind).symmetric or not reach.any()  # or unused: nobody cites
    for (row, query_block), (column, bag_block) in steps(
        list(product(blocks(queries), blocks(bags))), "Measuring distances"
    ):
        outward = bag_distances(query_block, bag_block, kind)
        shortlist.offer(outward, row, column)
        inward = rounded(outward if is_same_back else bag_distances(bag_block, query_block, kind).T)
        cited, citers = np.nonzero(inward < reach[column : column + len(bag_block)])
        parts.append((cited + row, citers + column, inward[cited, citers]))
    return shortlist.result(), _joined(parts)


def _places(bags: SharedBags) -> Indices:
    """Give each bag of the space its index in the selection, or -1."""
    places = np.full(len(bags.space.bags), -1)
    places[bags.indices] = np.arange(len(bags))
    return places


def _nearest_from_lists(
    lists: Nearest, queries: SharedBags, bags: SharedBags, k: int, kind: Distance
) -> Nearest:
    """Read each query's k nearest `bags` off its list, and search again where that is too short."""
    places = _places(bags)
    listed = places[lists.indices[queries.indices]]
    first = np.argsort(listed < 0, axis=1, kind="stable")[:, :k]
    indices = np.take_along_axis(listed, first, axis=1)
    distances = np.take_along_axis(lists.distances[queries.indices], first, axis=1)
    too_short = np.flatnonzero((indices < 0).any(axis=1))
    if len(too_short):
        excluded = places[queries.indices[too_short]]
        exact = nearest_among(take(queries, too_short), bags, k, kind, excluded)
        indices[too_short], distances[too_short] = exact.indices, exact.distances
    return Nearest(indices, distances)


def _links_from_lists(
    lists: Nearest, queries: SharedBags, bags: SharedBags, reach: Floats, kind: Distance
) -> _Links:
    """Read whom each bag cites off its list, and search again where that is too short."""
    listed = _places(queries)[lists.indices[bags.indices]]
    distances = lists.distances[bags.indices]
    covered = distances[:, -1] >= reach
    citers, place = np.nonzero((listed >= 0) & (distances < reach[:, None]) & covered[:, None])
    parts = [(listed[citers, place], citers, distances[citers, place])]
    too_short = np.flatnonzero(~covered)
    if len(too_short):
        _, (cited, among_short, searched) = _scan(
            queries, take(bags, too_short), 0, reach[too_short], kind
        )
        parts.append((cited, too_short[among_short], searched))
    return _joined(parts)
