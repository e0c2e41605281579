"""`predict`: from a set and new bags to a table of their labels."""

import warnings
from collections.abc import Callable
from typing import Any

import pandas as pd

from miml_core._runtime.progress import Progress, silent, watching
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.protocol.fold_report import copies_note
from miml_core.labelling.check import Check
from miml_core.labelling.choice import labeller_for
from miml_core.labelling.describing import describe_model, describe_quality
from miml_core.labelling.labeller import release_note
from miml_core.labelling.predictions import (
    Predictions,
    answers_of,
    as_new_bags,
    fixed_by,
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


def predict(
    data: Dataset,
    new: Any = None,
    algorithm: Any = None,
    *,
    precision: float | None = None,
    check: Callable[[str, str], bool] | None = None,
    parameters: Overrides | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> pd.DataFrame:
    """Fit to all labelled bags of a set, and label new ones: one row per bag, least certain first.

    Args:
        data: the training set. New bags go through its scaling.
        new: a Dataset, such as `read_dataset(path, like=data)` gives, or a list of (instances,
            features) arrays. By default, the unlabelled bags of `data`.
        algorithm: a name or an estimator, which is then calibrated. By default the one in the
            set's presets, or else "auto", which chooses among quick algorithms, scalings and bag
            generators by cross-validation on the labelled bags.
        precision: such as 0.95. Adds the column `accepted`: those of `labels` of which at least
            that share will be right. A UserWarning says so if the labelled bags are too few.
        check: is given a new bag's id and a label's name, and says whether the bag has that label.
            If any label of `data` is a person's, the promise rests on such verdicts, on some dozens
            of answers drawn at random. Without `check`, nothing is then accepted.
        parameters, progress, **settings: as for `compare`.

    Returns:
        `bag`; `labels`, joined by "; "; a probability per label; `certainty`, the chance that the
        bag's most doubtful answer is right; and `unusual`, if it is farther from every training bag
        than any of those is from its nearest. A text without a known word is unusual too: it gets
        no labels, each label's frequency as its probability, and a certainty of 0. A UserWarning
        says so if the model is no better than the label prior. The table's `attrs["model"]` says
        which model it was and, after a choice or a promise, how well it does on unseen bags.

    Example:
        >>> from miml_core import load_dataset
        >>> data = load_dataset("outfits")
        >>> rows = predict(data.subset(range(300)), data.subset([900, 901]), "mimlrbf")
        >>> sorted(rows["bag"]), rows.shape
        (['901', '902'], (2, 12))
    """
    if precision is not None:
        require_precision(precision)
    with watching(progress):
        new, notices = (unlabelled_part(data), []) if new is None else as_new_bags(new, data)
        experiment = Experiment(data, **settings)
        labeller = labeller_for(experiment, algorithm, parameters, fixed_by(new, settings))
        found = answers_of(labeller, new)
        made = None if precision is None else _promise(found, precision, check)
        is_tested = made or labeller.n_candidates > 1
        told = [describe_model(labeller), *([describe_quality(labeller)] if is_tested else [])]
    unmade = made.sentence if made and not made.is_made else ""
    copies = copies_note(labeller.experiment) if is_tested else None
    for warning in filter(None, [found.caution, release_note(data), copies, unmade, *notices]):
        warnings.warn(warning, UserWarning, stacklevel=2)
    table = found.table(made)
    table.attrs["model"] = " ".join(told)
    return table


def _promise(
    found: Predictions, precision: float, ask: Callable[[str, str], bool] | None
) -> Promise:
    """Where a check is needed, ask until it has proven the precision or cannot."""
    claims = claims_to_check(found, precision) if ask and needs_check(found) else []
    if not (ask and claims):
        return promise(found, precision)
    check, names = Check(claims, found.experiment.settings.seed), found.experiment.data.label_names
    while check.question and not promise(found, precision, check).is_made:
        if is_hopeless(check, precision):
            break
        bag_id, label = check.question
        check = check.after(bool(ask(bag_id, names[label])))
    return promise(found, precision, check)
