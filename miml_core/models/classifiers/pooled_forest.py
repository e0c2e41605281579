"""Extra trees on pooled bags."""

from typing import Annotated

import numpy as np
from sklearn.tree import ExtraTreeRegressor

from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.datasets.scaling import Scaler, power_of_two
from miml_core.models._solvers.pooling import middle_and_spread, pool_bags
from miml_core.models.parameters import Positive, Whole, estimator_fields
from miml_core.models.seeding import Seed, seeds_from
from miml_core.models.varying_labels import VaryingLabelsClassifier

_TREES = Whole("Trees", "More give steadier scores, and take longer.", 1, 5000)
_FEATURES = Positive(
    "Features tried, share",
    'How many features each split chooses among; "sqrt" is the root of their number.',
    0.001,
    1.0,
    ("sqrt",),
    most=1,
    grid=("sqrt", 0.3),
)
_LEAF = Whole("Bags per leaf", "Higher gives a smoother fit.", 1, 1000, grid=(1, 3))
_LARGEST_SINGLE, _DWARFS, _USABLE_SPREADS = 1e30, 1000, (1e-4, 1e12)


@estimator_fields
class PooledForest(VaryingLabelsClassifier):
    """Many randomized decision trees vote, from each bag's mean, minimum and maximum.

    One forest of extremely randomized trees [1]_ serves all labels. The score is the trees' mean
    share of bags with the label, minus one half.

    Parameters
    ----------
    trees : int, default=200
        The number of trees.
    feature_share : float or "sqrt", default="sqrt"
        The share of the pooled features that a split chooses among, or the root of their number.
    leaf_size : int, default=1
        The fewest bags in a leaf.
    random_state : int, RandomState instance or None, default=0
        Seeds the splits.

    Attributes
    ----------
    trees_ : list of sklearn.tree.ExtraTreeRegressor
        The fitted trees.
    varies_ : ndarray of shape (n_labels,)
        Which labels some training bags have and some lack. The others get a constant score.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    References
    ----------
    .. [1] P. Geurts, D. Ernst and L. Wehenkel, "Extremely randomized trees", Machine Learning,
       2006.

    Examples
    --------
    >>> from miml_core import PooledForest
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = PooledForest(trees=20).fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    title = "Pooled forest"

    trees: Annotated[int, _TREES] = 200
    feature_share: Annotated[float | str, _FEATURES] = "sqrt"
    leaf_size: Annotated[int, _LEAF] = 1
    random_state: Seed = 0

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        nodes = 2 * self.trees * len(bags) / self.leaf_size
        check_memory(nodes * (64 + 8 * labels.shape[1]), f"The forest on {len(bags):,} bags")
        pooled = pool_bags(bags)
        self.scaler_ = _for_single_precision(pooled)
        rows, targets = self._rows(pooled), labels.squeeze().astype(float)
        # scikit-learn would read a whole 1 as one feature.
        tried = "sqrt" if self.feature_share == "sqrt" else float(self.feature_share)
        seeds = seeds_from(self.random_state)
        # scikit-learn's forest cannot be stopped, and in threads it wipes the warning filters.
        # On 0/1 targets, squared error splits as Gini impurity does, in less time and memory.
        self.trees_ = [
            ExtraTreeRegressor(
                max_features=tried, min_samples_leaf=self.leaf_size, random_state=seeds()
            ).fit(rows, targets, check_input=False)
            for _ in steps(range(self.trees), "Growing trees")
        ]

    def _rows(self, pooled: Floats) -> np.ndarray:
        [rows] = self.scaler_.transform([pooled])
        return rows.clip(-_LARGEST_SINGLE, _LARGEST_SINGLE).astype(np.float32)

    def _varying_scores(self, bags: Bags) -> Floats:
        rows = self._rows(pool_bags(bags))
        total = sum(tree.predict(rows, check_input=False) for tree in self.trees_)
        return np.reshape(total, (len(bags), -1)) / len(self.trees_) - 0.5


def _for_single_precision(pooled: Floats) -> Scaler:
    """Fit a scaling that suits trees, which take single-precision values within 1e-7 for equal.

    A feature of extreme spread gets one near 1, and an offset that dwarfs the spread goes. Any
    other feature stays as it is.
    """
    middle, spread = middle_and_spread(pooled)
    divisors = np.where(spread == spread.clip(*_USABLE_SPREADS), 1.0, power_of_two(spread))
    return Scaler(np.where(abs(middle) > _DWARFS * spread, middle, 0), divisors)
