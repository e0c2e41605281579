"""One estimator at every setting of a grid, for sweeps and for tuning."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, as_bags
from miml_core.models.classifiers.neighbor_classifier import TrainingLabels
from miml_core.models.parameters import declared_parameters
from miml_core.models.pipelines import (
    fit_transformers,
    fit_with_groups,
    parameter_path,
    scores_and_labels,
    steps_of,
    transformed,
)
from miml_core.neighbors.references import NeighborSearch

_TRYING = "Trying each setting"
Cell = dict[str, Any]
"""One setting of a grid: a value for each parameter."""
Answer = Callable[[], tuple[Floats, Bools]]
"""A function that gives the queries' scores and predicted labels."""


def cells_of(grid: Mapping[str, Sequence[object]]) -> list[Cell]:
    """List every combination of a grid's values."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def at_cell(estimator: BaseEstimator, cell: Cell) -> BaseEstimator:
    """Clone an estimator, and give it a cell's parameters."""
    paths = {parameter_path(estimator, name): value for name, value in cell.items()}
    return clone(estimator).set_params(**paths)


def declared_grid(estimator: BaseEstimator) -> dict[str, tuple[object, ...]]:
    """Collect the values that the classifier's own declarations call worth trying."""
    declared = declared_parameters(steps_of(estimator)[-1].__class__)
    return {name: parameter.grid for name, parameter in declared.items() if parameter.grid}


def shares_one_search(estimator: BaseEstimator) -> bool:
    """Tell whether the classifier says that one search for neighbors serves every r and c."""
    # A subclass may fit in its own way, so the claim is not inherited.
    return bool(vars(type(steps_of(estimator)[-1])).get("fits_from_graph"))


def answers_over(
    estimator: BaseEstimator,
    cells: Sequence[Cell],
    bags: Bags,
    labels: Bools,
    queries: Bags,
    groups: ArrayLike | None = None,
) -> Iterator[tuple[int, Answer]]:
    """Yield each cell's number and its answer, in no set order.

    Call an answer before taking the next. What several cells share is done between the answers.
    """
    if not shares_one_search(estimator):
        for number, cell in enumerate(steps(cells, _TRYING)):
            yield (
                number,
                partial(_fit_and_answer, at_cell(estimator, cell), bags, labels, queries, groups),
            )
        return
    by_search: dict[str, dict[int, Cell]] = defaultdict(dict)
    for number, cell in enumerate(cells):
        by_search[key_of({name: value for name, value in cell.items() if name not in ("r", "c")})][
            number
        ] = cell
    for sharing_cells in steps(by_search.values(), _TRYING):
        yield from _from_one_search(
            at_cell(estimator, next(iter(sharing_cells.values()))),
            sharing_cells,
            bags,
            labels,
            queries,
        )


def _fit_and_answer(
    model: BaseEstimator, bags: Bags, labels: Bools, queries: Bags, groups: ArrayLike | None
) -> tuple[Floats, Bools]:
    return scores_and_labels(fit_with_groups(model, bags, labels, groups), queries)


def _from_one_search(
    estimator: BaseEstimator, cells: Mapping[int, Cell], bags: Bags, labels: Bools, queries: Bags
) -> Iterator[tuple[int, Answer]]:
    """Answer cells that differ in r and c alone from one search, at the largest of each."""
    *transformers, model = steps_of(estimator)
    counts = {
        number: (cell.get("r", model.r), cell.get("c", model.c)) for number, cell in cells.items()
    }
    most_r, most_c = map(max, zip(*counts.values(), strict=True))
    model.set_params(r=most_r, c=most_c).check_parameters(len(bags))
    search = NeighborSearch(
        as_bags(fit_transformers(transformers, bags, labels)), most_r, most_c, model.distance
    )
    training, test = (
        search.training_graph(),
        search.graph(as_bags(transformed(transformers, queries))),
    )
    training_labels = TrainingLabels(labels)

    def answer() -> tuple[Floats, Bools]:
        model.fit_graph(training, training_labels)
        scores = model.score_graph(test)
        return scores, model.decide(scores)

    for number, (r, c) in steps(counts.items(), _TRYING):
        model.r, model.c = r, c
        yield number, answer
