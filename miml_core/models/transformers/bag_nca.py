"""Learning a distance from the neighbors' vote."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_memory
from miml_core._runtime.progress import steps
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Bags, Bools, Floats, take
from miml_core.datasets.scaling import Scaler
from miml_core.models._solvers.adamw import AdamW
from miml_core.models._solvers.batches import generator
from miml_core.models._solvers.soft_vote import MOST_INSTANCES, SoftVote
from miml_core.models.parameters import Positive, Whole, estimator_fields
from miml_core.models.seeding import Seed
from miml_core.models.transformers.base import LinearLearner, Stage

_BAGS_IN_A_BATCH, _RATE, _FIRST_SHARPNESS = 128, 0.03, 10.0
_FEATURES_FOR_THE_FULL_RATE = 30
_STANDARDIZED_SHARE, _CLEARLY_LOWER = 0.75, 0.99
_STAGES, _BATCHES_FOR_THE_OBJECTIVE = 10, 2
_STEPS = Whole(
    "Steps", "How many batches of bags the map learns from.", 1, 2000, grid=(50, 150, 400)
)
_ALPHA = Positive(
    "Restraint",
    "Higher keeps the map nearer to where it started.",
    1e-6,
    100,
    grid=(0.001, 0.005, 0.025),
)


@estimator_fields
class BagNCA(LinearLearner):
    """A linear map under which a bag's nearest bags vote for its labels.

    This is our adaptation of neighbourhood components analysis [1]_ to bags with several labels.
    It takes gradient steps on batches of 128 bags, with at most 12 instances from each, so a fit
    takes no longer on a larger set. It always learns under the average distance.

    Parameters
    ----------
    max_iter : int, default=150
        The number of steps.
    alpha : float, default=0.005
        The weight of the map's squared distance from its start. That start is most of the way to
        standardizing the features, unless they vote clearly better as they are.
    random_state : int, RandomState instance or None, default=0
        Seeds the batches.

    Attributes
    ----------
    components_ : ndarray of shape (n_features, n_features)
        The map, times one factor that keeps the instances' variance.
    mean_ : ndarray of shape (n_features,)
        The mean training instance, which `transform` subtracts first.
    history_ : list of Stage
        The `number` of steps, the `weights` and the `objective`, for the Euclidean distance and
        after each tenth of the steps.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    .. [1] J. Goldberger, S. Roweis, G. Hinton and R. Salakhutdinov, "Neighbourhood components
       analysis", NIPS, 2004.

    Examples
    --------
    >>> from miml_core import BagNCA
    >>> bags = [[[0.0, 5.0]], [[0.1, -5.0]], [[1.0, 4.0]], [[1.1, -4.0]]]
    >>> learner = BagNCA().fit(bags, [[1, 0], [1, 0], [0, 1], [0, 1]])
    >>> int(abs(learner.components_).argmax())  # the feature that tells the labels apart
    0
    """

    title = "NCA metric"

    max_iter: Annotated[int, _STEPS] = 150
    alpha: Annotated[float, _ALPHA] = 0.005
    random_state: Seed = 0

    def _stages(self, bags: Bags, labels: Bools) -> Iterator[Stage]:
        if len(bags) < 2:
            raise MIMLError("Learning a metric from the neighbors' vote needs two training bags.")
        n_features = bags[0].shape[1]
        check_memory(8 * (_STAGES + 12) * n_features**2, f"A metric over {n_features:,} features")
        start, mapping, log_sharpness = (
            np.eye(n_features),
            np.eye(n_features),
            np.log([_FIRST_SHARPNESS]),
        )
        # Standardizing rescues features in unlike units, but blows up rare words.
        plain, batches = (_Batches(bags, labels, share) for share in (0, _STANDARDIZED_SHARE))
        euclidean = plain.objective(start, _FIRST_SHARPNESS)
        if euclidean < _CLEARLY_LOWER * batches.objective(start, _FIRST_SHARPNESS):
            batches = plain
        random = generator(self.random_state)
        self.mean_ = batches.mean
        map_optimizer, sharpness_optimizer = AdamW([mapping], 0), AdamW([log_sharpness], 0)
        # Adam moves every entry equally far, which adds up to more in a larger map.
        damping = min(1.0, (_FEATURES_FOR_THE_FULL_RATE / n_features) ** 0.5)
        recorded = np.ceil(np.linspace(0, self.max_iter, _STAGES + 1))
        with single_blas_thread():
            yield Stage(0, start, euclidean)
            for step in steps(range(self.max_iter), "Learning the NCA metric"):
                _, slope, sharpness_slope = batches.draw(random).loss(
                    mapping, np.exp(log_sharpness[0])
                )
                rate = _RATE * (1 - step / self.max_iter)
                map_optimizer.step([slope + 2 * self.alpha * (mapping - start)], rate * damping)
                sharpness_optimizer.step([np.array([sharpness_slope])], rate)
                if step + 1 in recorded:
                    objective = batches.objective(mapping, np.exp(log_sharpness[0]))
                    yield Stage(step + 1, batches.as_weights(mapping), objective)


class _Batches:
    """A source of batches, centered and divided by `units` so that instances are about 1 long.

    The objective is reported on the `watched` batches, since each new batch has its own luck.
    """

    def __init__(self, bags: Bags, labels: Bools, standardized_share: float) -> None:
        self.bags, self.labels, self.prior = bags, labels, labels.mean(axis=0)
        standard = Scaler.fit(bags, "standard")
        self.mean, deviations = np.asarray(standard.offset), np.asarray(standard.spread)
        varies = np.ptp(np.concatenate(bags), axis=0) > 0
        self.typical = deviations[varies].mean() if varies.any() else 1.0
        relative = np.where(varies, deviations / self.typical, 1.0)
        units = relative**standardized_share
        self.units = units * (np.linalg.norm(relative / units * varies) or 1.0)
        self.watched = [self.draw(generator(seed)) for seed in range(_BATCHES_FOR_THE_OBJECTIVE)]

    def draw(self, random: np.random.Generator) -> SoftVote:
        chosen = random.choice(len(self.bags), min(_BAGS_IN_A_BATCH, len(self.bags)), False)
        bags = [
            bag if len(bag) <= MOST_INSTANCES else random.choice(bag, MOST_INSTANCES, False)
            for bag in take(self.bags, chosen)
        ]
        scaled = [((bag - self.mean) / (self.typical * self.units)).astype("f4") for bag in bags]
        return SoftVote(scaled, self.labels[chosen], self.prior)

    def objective(self, mapping: Floats, sharpness: float) -> float:
        return float(np.mean([batch.loss(mapping, sharpness)[0] for batch in self.watched]))

    def as_weights(self, mapping: Floats) -> Floats:
        """Convert to a map of the bags as they came, which leaves them as widely spread."""
        instances = self.watched[0].instances
        before, after = (
            np.linalg.norm(instances * self.units),
            np.linalg.norm(instances @ mapping.T),
        )
        return (mapping / self.units).T * (before / after if after else 1.0)
