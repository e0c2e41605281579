"""How badly some bags predict each other's labels by a vote of the nearest, and its gradient."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from miml_core.datasets.bags import Bags, Bools, Floats, Indices, bag_sizes, bag_starts, take

# An instance's place in its bag must fit into this mask.
MOST_INSTANCES, _PLACE_MASK = 12, 15
_TRUST_IN_THE_VOTE = 0.98
_NO_GAP = 1e-3


class SoftVote:
    """A few bags, from the largest to the smallest, with their instances stacked.

    Each bag gets votes from the others, weighted by softmax(-sharpness × average distance).
    `prior` has the labels' frequencies, which keep a label possible when no near bag has it.
    """

    def __init__(self, bags: Bags, labels: Bools, prior: Floats) -> None:
        order = np.argsort(-bag_sizes(bags), kind="stable")
        self.instances, self.sizes = np.concatenate(take(bags, order)), bag_sizes(bags)[order]
        self.labels, self.prior = labels[order].astype(np.float64), prior

    def loss(self, mapping: Floats, sharpness: float) -> tuple[float, Floats, float]:
        """Compute the cross-entropy per bag, and its slopes along `mapping` and log(sharpness)."""
        sizes, both_sizes = self.sizes, self.sizes + self.sizes[:, None]
        gaps, partners = self._nearest(self.instances @ mapping.T.astype(self.instances.dtype))
        sums = np.add.reduceat(gaps, bag_starts(sizes), axis=1)
        distances = (sums + sums.T) / both_sizes

        logits = -sharpness * distances
        np.fill_diagonal(logits, -np.inf)
        votes = softmax(logits, axis=1)
        chances = _TRUST_IN_THE_VOTE * votes @ self.labels + (1 - _TRUST_IN_THE_VOTE) * self.prior
        of_the_truth = np.where(self.labels > 0, chances, 1 - chances)
        loss = -np.log(of_the_truth).sum() / len(sizes)

        by_chance = (1 - 2 * self.labels) / of_the_truth / len(sizes)
        by_vote = _TRUST_IN_THE_VOTE * by_chance @ self.labels.T
        by_distance = -sharpness * votes * (by_vote - (votes * by_vote).sum(axis=1, keepdims=True))
        by_gap = ((by_distance + by_distance.T) / both_sizes).repeat(sizes, axis=1)
        # Equal instances pull in no direction, and rounding must not give them one.
        pulls = (by_gap / np.where(gaps > _NO_GAP, gaps, np.inf)).astype(gaps.dtype)
        slope = mapping @ self._scatter(pulls, partners)
        return float(loss), slope, float((by_distance * distances).sum())

    def _nearest(self, mapped: Floats) -> tuple[Floats, Indices]:
        """Find each instance's nearest in each bag: (bags, instances) distances and rows.

        The place in the bag replaces the last bits of the square, so that one minimum finds both.
        """
        norms, ones = (mapped * mapped).sum(axis=1), np.ones(len(mapped), mapped.dtype)
        # [x, |x|², 1] · [-2y, 1, |y|²] is the squared distance.
        left = np.column_stack([mapped, norms, ones])
        right = np.vstack([-2 * mapped.T, ones, norms])
        starts, integer_type = bag_starts(self.sizes), np.dtype(f"i{mapped.itemsize}")
        best = np.full((len(starts), len(mapped)), np.iinfo(integer_type).max, integer_type)
        for place in range(self.sizes[0]):
            keys = (left[starts[self.sizes > place] + place] @ right).view(integer_type)
            keys &= ~_PLACE_MASK
            keys |= place
            np.minimum(best[: len(keys)], keys, out=best[: len(keys)])
        squares = (best & ~_PLACE_MASK).view(mapped.dtype)
        return np.sqrt(np.maximum(squares, 0)), starts[:, None] + (best & _PLACE_MASK)

    def _scatter(self, pulls: Floats, partners: Indices) -> Floats:
        """Sum pull × (x - y)(x - y)ᵀ over every instance x and each of its partners y."""
        x, (n_bags, n) = self.instances, pulls.shape
        rows = np.arange(n + 1) * n_bags
        links = csr_array((pulls.T.ravel(), partners.T.ravel(), rows), shape=(n, n))
        ones = np.ones(n, x.dtype)
        totals = links @ ones + links.T @ ones
        half = x.T @ (totals[:, None] / 2 * x - links @ x)
        return half + half.T
