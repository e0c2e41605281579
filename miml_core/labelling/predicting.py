"""`predict`: from a set and new bags to a table of their labels."""

import warnings
from collections.abc import Callable, Sequence

import pandas as pd
from numpy.typing import ArrayLike

from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import Algorithm
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.protocol.fold_report import copies_note
from miml_core.evaluation.protocol.folds import Folds
from miml_core.labelling.check import Check
from miml_core.labelling.choice import labeller_for
from miml_core.labelling.describing import describe_model, describe_quality
from miml_core.labelling.labeller import release_note
from miml_core.labelling.predictions import (
    Predictions,
    as_new_bags,
    fixed_by,
    predict_new_bags,
    unlabelled_part,
)
from miml_core.labelling.trust import (
    Promise,
    claims_to_check,
    is_hopeless,
    needs_check,
    promise,
    require_precision,
)
from miml_core.neighbors.distances import Distance


def predict(
    data: Dataset,
    new: Dataset | Sequence[ArrayLike] | None = None,
    algorithm: Algorithm | None = None,
    *,
    precision: float | None = None,
    check: Callable[[str, str], bool] | None = None,
    parameters: Overrides | None = None,
    scaling: str | None = None,
    distance: Distance | None = None,
    folds: Folds | None = None,
    seed: int | None = None,
    split: str | None = None,
    repeats: int = 1,
    summarize: int | None = None,
    dimensions: int | None = None,
    groups: ArrayLike | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Fit a model to all labelled bags of a set, and label new ones.

    Parameters
    ----------
    data : Dataset
        The training set. New bags go through its scaling.
    new : Dataset or list of arrays of shape (n_instances, n_features), optional
        The bags to label, such as ``read_dataset(path, like=data)`` gives. By default, the
        unlabelled bags of `data`.
    algorithm : str or estimator, optional
        The model, which is then calibrated. By default the one in the set's presets, or else
        "auto", which chooses among quick algorithms, scalings and bag generators by
        cross-validation on the labelled bags.
    precision : float, optional
        Such as 0.95. Adds the column `accepted`: those of `labels` of which at least that share
        will be right. A UserWarning says so if the labelled bags are too few.
    check : callable, optional
        Is given a new bag's id and a label's name, and says whether the bag has that label. If any
        label of `data` is a person's, the promise rests on such verdicts, on some dozens of answers
        drawn at random. Without `check`, nothing is then accepted.
    parameters : dict, optional
        For a named algorithm and its suffixes, as for `compare`.
    scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups : optional
        The protocol, as for `compare`. The folds give the model's quality.
    progress : callable, optional
        Called with what is being done and the share finished. It may raise to stop the work.

    Returns
    -------
    DataFrame
        A row for each new `bag`, least certain first: `labels`, joined by "; "; a probability per
        label; `certainty`, the chance that the bag's most doubtful answer is right; and `unusual`,
        if it is farther from every training bag than any of those is from its nearest. A text
        without a known word is unusual too: it gets no labels, each label's frequency as its
        probability, and a certainty of 0. A UserWarning says so if the model is no better than
        the label prior. ``attrs["model"]`` says which model it was and, after a choice or a
        promise, how well it does on unseen bags.

    Examples
    --------
    >>> from miml_core import load_dataset
    >>> data = load_dataset("outfits")
    >>> rows = predict(data.subset(range(150)), data.subset([900, 901]), "mimlrbf")
    >>> sorted(rows["bag"]), rows.shape
    (['901', '902'], (2, 12))
    """
    if precision is not None:
        require_precision(precision)
    with watching(progress):
        new, notices = (unlabelled_part(data), []) if new is None else as_new_bags(new, data)
        experiment = Experiment(
            data, scaling, distance, folds, seed, split, repeats, summarize, dimensions, groups
        )
        fixed = fixed_by(new, {"scaling": scaling, "distance": distance})
        labeller = labeller_for(experiment, algorithm, parameters, fixed)
        predictions = predict_new_bags(labeller, new)
        promised = None if precision is None else _promise(predictions, precision, check)
        description, cautions = describe_model(labeller), [predictions.caution, release_note(data)]
        if promised or labeller.n_candidates > 1:
            description += f" {describe_quality(labeller)}"
            cautions.append(copies_note(labeller.experiment) or "")
    if promised and not promised.is_made:
        cautions.append(promised.sentence)
    for caution in filter(None, cautions + notices):
        warnings.warn(caution, stacklevel=2)
    table = predictions.table(promised)
    table.attrs["model"] = description
    return table


def _promise(
    predictions: Predictions, precision: float, ask: Callable[[str, str], bool] | None
) -> Promise:
    """Make the promise. Where it needs a check, ask until that proves the precision or cannot."""
    claims = claims_to_check(predictions, precision) if ask and needs_check(predictions) else []
    if not (ask and claims):
        return promise(predictions, precision)
    experiment = predictions.experiment
    check = Check(claims, experiment.settings.seed)
    while True:
        promised = promise(predictions, precision, check)
        if promised.is_made or not check.question or is_hopeless(check, precision):
            return promised
        bag_id, label = check.question
        check = check.after(bool(ask(bag_id, experiment.data.label_names[label])))
