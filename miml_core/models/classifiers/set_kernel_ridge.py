"""Kernel ridge regression on the set kernel."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, bag_sizes
from miml_core.datasets.copies import find_copies
from miml_core.datasets.splitting import indivisible_units
from miml_core.models._solvers.kernel_ridge import best_ridge_fit
from miml_core.models.parameters import Positive, estimator_fields
from miml_core.models.varying_labels import VaryingLabelsClassifier, evenly_spaced
from miml_core.neighbors.set_kernels import kernel_norms, kernels_between, set_kernels
from miml_core.neighbors.sharing import subset

_AUTO_GAMMAS = 6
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


@estimator_fields
class SetKernelRidge(VaryingLabelsClassifier):
    """Compares two bags by how alike all their instances are, and learns from similar bags.

    The normalized set kernel [1]_ is the mean RBF kernel over two bags' instance pairs, scaled to
    1 for equal bags. Here it serves kernel ridge regression against centered ±1 targets. "auto"
    values are those whose leave-one-out scores on the training bags have the best average
    precision. A bag's copies are left out with it.

    Parameters
    ----------
    gamma : float or "auto", default="auto"
        The gamma of the instances' RBF kernel. "auto" tries six powers of two, from about 1/4 to
        8 over the training instances' total variance, on at most 600 training bags.
    ridge : float or "auto", default="auto"
        The penalty. "auto" tries 0.03 to 3, on all training bags.

    Attributes
    ----------
    gamma_ : float
        The gamma that was used.
    ridge_ : float
        The ridge that was used.
    bags_ : sequence of ndarray
        The training bags.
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
    .. [1] T. Gärtner, P. Flach, A. Kowalczyk and A. Smola, "Multi-instance kernels", ICML, 2002.

    Examples
    --------
    >>> from miml_core import SetKernelRidge
    >>> bags = [[[0.0], [1.0]], [[1.5]], [[8.0]], [[9.0], [8.5]]]
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = SetKernelRidge().fit(bags, labels)
    >>> model.predict([[[0.5]], [[8.5]]]).tolist()
    [[1, 0], [0, 1]]
    """

    title = "Set kernel"

    gamma: Annotated[float | str, _GAMMA] = "auto"
    ridge: Annotated[float | str, _RIDGE] = "auto"

    def _fit(self, bags: Bags, labels: Bools) -> None:
        self.bags_ = bags
        super()._fit(bags, labels)

    def _fit_varying(self, bags: Bags, labels: Bools) -> None:
        check_memory(40 * len(bags) ** 2, f"The set kernel on {len(bags):,} bags")
        ridges = _AUTO_RIDGES if self.ridge == "auto" else (float(self.ridge),)
        units = indivisible_units(find_copies(bags))
        self._gammas, fits = self._candidate_gammas(bags), []
        chosen = evenly_spaced(len(bags), _MOST_BAGS_TO_PICK_GAMMA)
        if self.gamma == "auto":
            sample = subset(bags, chosen)
            kernels = kernels_between(sample, sample, self._gammas, slice(None))
            fits = [
                best_ridge_fit(kernel, labels[chosen], ridges, units[chosen])
                for kernel in steps(kernels, "Picking gamma")
            ]
        best = max(range(len(fits)), key=lambda place: fits[place].merit, default=0)
        self._picked = slice(best, best + 1)
        if fits and len(chosen) == len(bags):
            self.solution_ = fits[best]
        else:
            self.solution_ = best_ridge_fit(self._kernel(bags), labels, ridges, units)
        self.gamma_, self.ridge_ = float(self._gammas[best]), self.solution_.ridge

    def _candidate_gammas(self, bags: Bags) -> Floats:
        if self.gamma != "auto":
            return np.array([self.gamma], float)
        variance = np.concatenate(bags).var(axis=0, dtype=float).sum()
        variance = variance if variance > 1e-300 else 1.0
        # Rounded to a power of two, so that folds whose variances differ a little share kernels.
        return 2.0 ** (round(np.log2(0.25 / variance)) + np.arange(_AUTO_GAMMAS))

    def _kernel(self, bags: Bags) -> Floats:
        return kernels_between(bags, self.bags_, self._gammas, self._picked)[0]

    def _varying_scores(self, bags: Bags) -> Floats:
        return self._kernel(bags) @ self.solution_.weights + self.solution_.offsets

    def instance_scores(self, bag: ArrayLike) -> Floats:
        """Compute each instance's own term of a bag's score, which is their mean.

        Parameters
        ----------
        bag : array-like of shape (n_instances, n_features)
            One bag.

        Returns
        -------
        ndarray of shape (n_instances, n_labels)
            Higher where an instance speaks more for a label.
        """
        return self.stacked_instance_scores([bag])

    def stacked_instance_scores(self, X: Iterable[ArrayLike]) -> Floats:
        """Compute the `instance_scores` of several bags, many times faster than bag by bag.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags.

        Returns
        -------
        ndarray of shape (n_instances_in_all, n_labels)
            The scores of all instances, bag after bag.
        """
        bags = self._known_bags(X)
        alone = np.concatenate(bags)[:, None]
        if not self.varies_.any():
            return np.tile(self.constants_, (len(alone), 1))
        gammas, weights = self._gammas[self._picked], self.solution_.weights
        parts = np.array_split(alone, 1 + len(alone) // _INSTANCES_AT_ONCE)
        sums = np.vstack(
            [set_kernels(list(part), self.bags_, gammas)[0] @ weights for part in parts]
        )
        norms = np.repeat(kernel_norms(bags, gammas).ravel(), bag_sizes(bags))
        return self._with_constants(sums / norms[:, None] + self.solution_.offsets)

    def leave_one_out_scores(self) -> Floats:
        """Score each training bag as if it and its copies had been left out of the fit.

        Returns
        -------
        ndarray of shape (n_training_bags, n_labels)
            The scores, which a formula gives without refitting.
        """
        check_is_fitted(self, "n_features_in_")
        if not self.varies_.any():
            return self._scores(self.bags_)
        return self._with_constants(self.solution_.left_out)
