"""Extra trees on pooled bags."""

from typing import Annotated, Any

from sklearn.ensemble import ExtraTreesRegressor

from miml_core._runtime.limits import check_memory
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models.parameters import Positive, Whole
from miml_core.models.pooling import pool_bags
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


class PooledForest(VaryingLabelsClassifier):
    """Many randomized decision trees vote, from each bag's mean, minimum and maximum.

    Geurts, Ernst and Wehenkel, "Extremely randomized trees", 2006. One forest serves all labels.
    The score is the trees' mean share of bags with the label, minus one half.

    Args:
        trees: their number.
        feature_share: the share of pooled features that a split chooses among, or "sqrt".
        leaf_size: the fewest bags in a leaf.
        random_state: seeds the splits.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> PooledForest().fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    title = "Pooled forest"

    def __init__(
        self,
        trees: Annotated[int, _TREES] = 200,
        feature_share: Annotated[float | str, _FEATURES] = "sqrt",
        leaf_size: Annotated[int, _LEAF] = 1,
        random_state: Any = 0,
    ) -> None:
        self.trees = trees
        self.feature_share = feature_share
        self.leaf_size = leaf_size
        self.random_state = random_state

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        nodes = 2 * self.trees * len(bags) / self.leaf_size
        check_memory(nodes * (64 + 8 * labels.shape[1]), f"The forest on {len(bags):,} bags")
        # On 0/1 targets, squared error splits as Gini impurity does, in less time and memory.
        self.forest_ = ExtraTreesRegressor(
            self.trees,
            # scikit-learn would read a whole 1 as one feature.
            max_features="sqrt" if self.feature_share == "sqrt" else float(self.feature_share),
            min_samples_leaf=self.leaf_size,
            # Threads would add up the trees in varying order, and so change the last digits.
            n_jobs=1,
            random_state=self.random_state,
        ).fit(pool_bags(bags), labels.squeeze().astype(float))

    def _varying_scores(self, bags: Bags) -> Floats:
        return self.forest_.predict(pool_bags(bags)).reshape(len(bags), -1) - 0.5
