"""Where else in a set one instance is found."""

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError, require_count
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.protocol.folds import Folds
from miml_core.explain.distance_spec import DistanceSpec
from miml_core.explain.neighbor_comparison import SideLike, both_sides
from miml_core.explain.surroundings import Surroundings
from miml_core.media.bagging import rebag


def nearest_instances(
    data: Dataset,
    bag: str | int,
    instance: int,
    k: int = 12,
    *,
    side: SideLike = "euclidean",
    parameters: Overrides | None = None,
    folds: Folds | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Find the instances of other bags that are nearest to one instance.

    Parameters
    ----------
    data : Dataset
        The set, all of which is searched. It needs labels only for a learned metric.
    bag : str or int
        The id of the instance's bag.
    instance : int
        The instance's row in that bag, from 0.
    k : int, default=12
        How many to find.
    side : str or transformer, default="euclidean"
        The metric, as for `compare_neighbors`: "learned", say, or "euclidean,scaling=none". One
        that is learned sees the training bags of the first fold that tests `bag`, or else of the
        first fold. Under "generator=", instances are those of that generator's bags. Under
        "distance=maxsim" or "distance=cosine", they are 1 - their cosine apart.
    parameters : dict, optional
        For the metric learner, as for `compare`.
    folds, seed : optional
        How the folds for a learned metric are made, as for `compare`.

    Returns
    -------
    DataFrame
        Nearest first: the id of the `bag`, the row of the `instance` from 0, and the `distance`.

    Examples
    --------
    >>> from miml_core import Dataset
    >>> bags = [[[0.0], [5.0]], [[9.0], [4.0]], [[7.0]]]
    >>> data = Dataset(bags, [[1], [0], [1]], bag_ids=["a", "b", "c"])
    >>> nearest_instances(data, "a", 1, k=2, side="euclidean,scaling=none")
      bag  instance  distance
    0   b         1       1.0
    1   c         0       2.0
    """
    require_count("k", k, 1)
    require_count("The instance", instance, 0)
    spec, index = DistanceSpec.of(side), data.find(str(bag))
    if index is None:
        raise MIMLError(f"No bag has the id {bag!r}. Ids look like {data.bag_ids[0]!r}.")
    if spec.learner:
        experiment = Experiment(data, folds=folds, seed=seed)
        tests = (fold for fold, split in enumerate(experiment.splits, 1) if index in split.test)
        # The classifier is not used, so it gets counts that fit any set.
        parameters = {**(parameters or {}), "citation-knn": {"r": 1, "c": 0}}
        sides = both_sides(experiment, [spec], next(tests, 1), "citation-knn", parameters)
        space = sides.ends[0].instances
    else:
        if spec.generator not in (None, data.generator):
            data = rebag(data, str(spec.generator))
        space = Surroundings.of(
            data, Workspace(), scaling=spec.scaling, distance=spec.distance
        ).instances
    if space is None:
        raise MIMLError("This transformer makes other instances than the bags' own.")
    if instance >= (size := space.data.sizes[index]):
        raise MIMLError(f"There is no instance {instance}: this bag's go from 0 to {size - 1}.")
    nearest = space.nearest(index, instance, k)
    return nearest.assign(bag=np.array(data.bag_ids, object)[nearest["bag"]])
