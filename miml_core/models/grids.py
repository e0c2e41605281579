"""One estimator at every setting of a grid, for sweeps and for tuning."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from sklearn.base import clone

from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import steps
from miml_core.datasets.bags import Bags, Bools, Floats, as_bags
from miml_core.models.classifiers.neighbor_classifier import KnownLabels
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
Answer = Callable[[], tuple[Floats, Bools]]
"""Gives the queries' scores and predicted labels."""


def cells_of(grid: Mapping[str, Sequence[Any]]) -> list[Cell]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def at_cell(estimator: Any, cell: Cell) -> Any:
    paths = {parameter_path(estimator, name): value for name, value in cell.items()}
    return clone(estimator).set_params(**paths)


def declared_grid(estimator: Any) -> dict[str, tuple[Any, ...]]:
    """The values that the classifier's own declarations call worth trying."""
    kind: type = type(steps_of(estimator)[-1])
    declared = declared_parameters(kind)
    return {name: one.grid for name, one in declared.items() if one.grid}


def shares_one_search(estimator: Any) -> bool:
    """Whether the classifier says that one search for neighbors serves every r and c."""
    # A subclass may fit in its own way, so the claim is not inherited.
    return bool(vars(type(steps_of(estimator)[-1])).get("fits_from_graph"))


def answers_over(
    estimator: Any,
    cells: Sequence[Cell],
    bags: Bags,
    labels: Bools,
    queries: Bags,
    groups: Any = None,
) -> Iterator[tuple[int, Answer]]:
    """Each cell's number and answer, in no set order. Call an answer before taking the next.

    What several cells share is done between the answers.
    """
    if not shares_one_search(estimator):
        for number, cell in enumerate(steps(cells, _TRYING)):
            yield (
                number,
                partial(_fit_and_answer, at_cell(estimator, cell), bags, labels, queries, groups),
            )
        return
    alike: dict[str, dict[int, Cell]] = defaultdict(dict)
    for number, cell in enumerate(cells):
        alike[key_of({n: v for n, v in cell.items() if n not in ("r", "c")})][number] = cell
    for own in steps(alike.values(), _TRYING):
        yield from _from_one_search(
            at_cell(estimator, next(iter(own.values()))), own, bags, labels, queries
        )


def _fit_and_answer(
    model: Any, bags: Bags, labels: Bools, queries: Bags, groups: Any
) -> tuple[Floats, Bools]:
    return scores_and_labels(fit_with_groups(model, bags, labels, groups), queries)


def _from_one_search(
    estimator: Any, cells: Mapping[int, Cell], bags: Bags, labels: Bools, queries: Bags
) -> Iterator[tuple[int, Answer]]:
    """Cells that differ in r and c alone need the neighbors once, at the largest of each."""
    *front, model = steps_of(estimator)
    counts = {
        number: (cell.get("r", model.r), cell.get("c", model.c)) for number, cell in cells.items()
    }
    most_r, most_c = map(max, zip(*counts.values(), strict=True))
    model.set_params(r=most_r, c=most_c).check_parameters(len(bags))
    search = NeighborSearch(
        as_bags(fit_transformers(front, bags, labels)), most_r, most_c, model.distance
    )
    training, test = search.training_graph(), search.graph(as_bags(transformed(front, queries)))
    counted = KnownLabels(labels)

    def answer() -> tuple[Floats, Bools]:
        model.fit_graph(training, counted)
        scores = model.score_graph(test)
        return scores, model.decide(scores)

    for number, (model.r, model.c) in steps(counts.items(), _TRYING):
        yield number, answer
