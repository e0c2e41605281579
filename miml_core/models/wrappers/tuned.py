"""Choosing parameters inside the training bags."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats
from miml_core.models.grids import Cell, answers_over, at_cell, cells_of, declared_grid
from miml_core.models.measures import MEASURES, evaluate
from miml_core.models.parameters import OneOf, estimator_fields
from miml_core.models.pipelines import check_steps, fit_with_groups, scores_and_labels, steps_of
from miml_core.models.seeding import Seed
from miml_core.models.wrappers.inner_folds import INNER_FOLDS, SPLIT, InnerFoldClassifier
from miml_core.neighbors.sharing import shared, subset

_MEASURE = OneOf(
    "Tuned for",
    "The measure by which settings are judged.",
    {name: measure.title for name, measure in MEASURES.items()},
)
_STAND_INS = ("macro_auc", "hamming_loss")


@estimator_fields
class Tuned(InnerFoldClassifier):
    """Picks the best setting by cross-validating on the training bags, and then fits with it.

    The estimator's present setting takes part when the grid is its own, and wins ties. Settings
    that need more bags than an inner fold has are passed over. Where the measure is undefined,
    as average precision is with a single label, macro AUC stands in, or else Hamming loss.

    Parameters
    ----------
    estimator : estimator, default=None
        Any classifier of bags, or a pipeline that ends in one. It must be given before `fit`.
    grid : dict, default=None
        The values to try, by parameter. By default, those that the classifier declares.
    measure : str, default="average_precision"
        The measure of `evaluate` by which settings are judged.
    folds : int, default=3
        The number of inner folds.
    split : {"random", "stratified", "grouped"}, default="random"
        How the inner folds are made. "grouped" needs `groups` at `fit`.
    random_state : int, RandomState instance or None, default=0
        Seeds the inner folds.

    Attributes
    ----------
    best_params_ : dict
        The setting that was picked.
    best_estimator_ : estimator
        The estimator, fitted with that setting to all training bags.
    n_features_in_ : int
        The number of features seen in `fit`.
    n_labels_ : int
        The number of labels seen in `fit`.
    classes_ : ndarray
        The labels' indices. With a single label, the values that stand for no and yes.

    Examples
    --------
    >>> from miml_core import CitationKNN
    >>> bags = [[[x]] for x in (0, 1, 2, 3, 4, 5, 20, 21, 22)]
    >>> labels = [[1, 0]] * 6 + [[0, 1]] * 3
    >>> Tuned(CitationKNN(c=0), {"r": [1, 6]}, folds=9).fit(bags, labels).best_params_
    {'r': 1}
    """

    title = "Tuning"

    estimator: BaseEstimator = None
    grid: Mapping[str, Sequence[Any]] | None = None
    measure: Annotated[str, _MEASURE] = "average_precision"
    folds: Annotated[int, INNER_FOLDS] = 3
    split: Annotated[str, SPLIT] = "random"
    random_state: Seed = 0

    def _cells(self) -> list[Cell]:
        if self.grid is not None:
            return cells_of(self.grid)
        grid, values = declared_grid(self.estimator), steps_of(self.estimator)[-1].get_params()
        present = {name: values[name] for name in grid}
        return [present, *(cell for cell in cells_of(grid) if cell != present)]

    def _fit(self, bags: Bags, labels: Bools) -> None:
        cells = self._cells()
        with shared(bags) as bags:
            self.best_params_ = cells[0] if len(cells) == 1 else self._best(cells, bags, labels)
            self.best_estimator_ = at_cell(self.estimator, self.best_params_)
            fit_with_groups(self.best_estimator_, bags, labels, self._groups)

    def _best(self, cells: list[Cell], bags: Bags, labels: Bools) -> Cell:
        folds = self._inner_folds(bags, labels)
        cells = self._possible(cells, min(len(train) for train, _ in folds))
        measures = [self.measure, *_STAND_INS]
        values = np.full((len(folds), len(cells), len(measures)), np.nan)
        for by_cell, (train, test) in zip(values, steps(folds, "Tuning"), strict=True):
            fold = subset(bags, train), labels[train], subset(bags, test), self._groups_of(train)
            for number, answer in answers_over(self.estimator, cells, *fold):
                by_cell[number] = itemgetter(*measures)(evaluate(labels[test], *answer()))
        # A fold with nothing to measure has nothing for any cell, so it counts alike for all.
        usable = np.isnan(values).all(axis=(0, 1)).argmin()
        totals = np.nansum(values[:, :, usable], axis=0)
        return cells[MEASURES[measures[usable]].gain(totals, 0).argmax()]

    def _possible(self, cells: list[Cell], n_bags: int) -> list[Cell]:
        possible, faults = [], []
        for cell in cells:
            model = at_cell(self.estimator, cell)
            check_steps(model, None)
            try:
                check_steps(model, n_bags)
                possible.append(cell)
            except MIMLError as error:
                faults.append(error)
        if not possible:
            raise MIMLError(f"No setting suits the inner folds. {faults[0]}")
        return possible

    def _scores(self, bags: Bags) -> Floats:
        return self.answer(bags)[0]

    def answer(self, X: Iterable[ArrayLike]) -> tuple[Floats, Bools]:
        """Score and label bags in one pass, as the estimator does at the setting that was picked.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags.

        Returns
        -------
        scores : ndarray of shape (n_bags, n_labels)
            Higher for likelier labels.
        predicted : ndarray of shape (n_bags, n_labels)
            The predicted labels, as booleans.
        """
        bags = self._known_bags(X)
        return scores_and_labels(self.best_estimator_, bags)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Iterable[ArrayLike]) -> Floats:
        """Give the probability of each label, if the estimator does.

        Parameters
        ----------
        X : sequence of array-like of shape (n_instances, n_features)
            The bags.

        Returns
        -------
        ndarray of shape (n_bags, n_labels)
            The probabilities.
        """
        bags = self._known_bags(X)
        return self.best_estimator_.predict_proba(bags)
