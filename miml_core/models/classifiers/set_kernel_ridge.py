"""Kernel ridge regression on the set kernel."""

from typing import Annotated, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, bag_sizes
from miml_core.datasets.copies import find_copies
from miml_core.datasets.splitting import whole_units
from miml_core.models._solvers.kernel_ridge import best_ridge_fit
from miml_core.models.parameters import Positive
from miml_core.models.varying_labels import VaryingLabelsClassifier, evenly_spaced
from miml_core.neighbors.set_kernels import (
    Ladder,
    kernel_between,
    kernel_norms,
    kernels_within,
    set_kernels,
)
from miml_core.neighbors.sharing import subset

_AUTO_RUNGS = 6
_AUTO_RIDGES = (0.03, 0.1, 0.3, 1.0, 3.0)
# Each gamma costs a factorization for each ridge, in the cube of the bags' number.
_MOST_BAGS_TO_PICK_GAMMA = 600
_GAMMA = Positive(
    "Kernel gamma",
    'Higher makes the kernel narrower; "auto" picks it on the training bags.',
    1e-9,
    1e6,
    ("auto",),
)
_RIDGE = Positive(
    "Ridge",
    'Higher gives a smoother fit; "auto" picks it on the training bags.',
    1e-6,
    1e6,
    ("auto",),
    grid=("auto", 0.01, 0.1, 1.0),
)

_INSTANCES_AT_ONCE = 2000


class SetKernelRidge(VaryingLabelsClassifier):
    """Compares two bags by how alike all their instances are, and learns from similar bags.

    Gärtner, Flach, Kowalczyk and Smola, "Multi-instance kernels", 2002: the normalized set kernel,
    here with kernel ridge regression against centered ±1 targets. "auto" values are those whose
    leave-one-out scores on the training bags have the best average precision. A bag's copies are
    left out with it.

    Args:
        gamma: the instances' RBF kernel's. "auto" tries six powers of two, from about 1/4 to 8
            over the training instances' total variance, on at most 600 training bags.
        ridge: the penalty. "auto" tries 0.03 to 3, on all training bags.

    Attributes:
        gamma_, ridge_: the values used.

    Example:
        >>> bags, labels = [[[0.0]], [[1.0]], [[8.0]], [[9.0]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> SetKernelRidge().fit(bags, labels).predict([[[0.5]], [[8.5]]]).tolist()
        [[1, 0], [0, 1]]
    """

    title = "Set kernel"

    def __init__(
        self,
        gamma: Annotated[float | str, _GAMMA] = "auto",
        ridge: Annotated[float | str, _RIDGE] = "auto",
    ) -> None:
        self.gamma = gamma
        self.ridge = ridge

    @property
    def rungs(self) -> int:
        """How many gammas are tried."""
        return _AUTO_RUNGS if self.gamma == "auto" else 1

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.bags_ = bags
        super()._fit(bags, labels)

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        check_memory(40 * len(bags) ** 2, f"The set kernel on {len(bags):,} bags")
        ridges = _AUTO_RIDGES if self.ridge == "auto" else (float(self.ridge),)
        self.ladder_, self.rung_ = self.ladder(bags), 0
        units = whole_units(find_copies(bags))
        if self.rungs > 1:
            chosen = evenly_spaced(len(bags), _MOST_BAGS_TO_PICK_GAMMA)
            some = subset(bags, chosen)
            kernels = kernels_within(some, self.ladder_)
            merits = [
                best_ridge_fit(kernel, labels[chosen], ridges, units[chosen]).merit
                for kernel in steps(kernels, "Picking gamma")
            ]
            self.rung_ = merits.index(max(merits))
        kernel = kernel_between(bags, bags, self.ladder_, self.rung_)
        self.solution_ = best_ridge_fit(kernel, labels, ridges, units)
        self.gamma_, self.ridge_ = float(self.ladder_.gammas[self.rung_]), self.solution_.ridge

    def ladder(self, bags: Bags) -> Ladder:
        """The gammas to try on these training bags."""
        if self.gamma != "auto":
            return Ladder(float(self.gamma))
        variance = max(np.concatenate(bags).var(axis=0).sum(), 1e-300)
        # Rounded to a power of two, so that folds whose variances differ a little share kernels.
        return Ladder(2.0 ** round(np.log2(0.25 / variance)), self.rungs)

    def _varying_scores(self, bags: Bags) -> Floats:
        kernel = kernel_between(bags, self.bags_, self.ladder_, self.rung_)
        return kernel @ self.solution_.weights + self.solution_.offsets

    def instance_scores(self, bag: Any) -> Floats:
        """(instances, labels): each instance's own term. Their mean is the bag's score."""
        return self.stacked_instance_scores([bag])

    def stacked_instance_scores(self, X: Any) -> Floats:
        """The `instance_scores` of several bags, many times faster than bag by bag."""
        bags = self._known_bags(X)
        alone = np.concatenate(bags)[:, None]
        if not self.varies_.any():
            return np.tile(self.constants_, (len(alone), 1))
        ladder, weights = Ladder(self.gamma_), self.solution_.weights
        parts = np.array_split(alone, 1 + len(alone) // _INSTANCES_AT_ONCE)
        sums = np.vstack([set_kernels(list(p), self.bags_, ladder)[0] @ weights for p in parts])
        norms = np.repeat(kernel_norms(bags, ladder).ravel(), bag_sizes(bags))
        return self._with_constants(sums / norms[:, None] + self.solution_.offsets)

    def leave_one_out_scores(self) -> Floats:
        """(training bags, labels): each bag's scores had it and its copies been left out."""
        check_is_fitted(self, "n_features_in_")
        if not self.varies_.any():
            return self._scores(self.bags_)
        return self._with_constants(self.solution_.left_out)
