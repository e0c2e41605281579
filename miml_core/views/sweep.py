"""A sweep: the kNN paper's Figure 1 for any grid, its heat map, and the nested estimate."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers
from miml_core._runtime.wording import fixed, in_a_row, plus_minus
from miml_core.datasets import C_GRID, R_GRID
from miml_core.evaluation import (
    SETTINGS,
    Comparison,
    Entry,
    Experiment,
    Sweep,
    SweepResult,
    best_cell,
    is_setting,
    own_name,
    owner_of,
    plan_sweep,
    unswept,
)
from miml_core.models import (
    LEARNERS,
    MEASURES,
    PAPER_MEASURES,
    REFERENCE,
    owners_in,
    parameter_of,
    short_name,
    title_of,
)
from miml_core.views.base import View
from miml_core.views.blocks import Block, Chart, Table, Text, sentences
from miml_core.views.charts import sweep as charts
from miml_core.views.charts.figures import is_narrow
from miml_core.views.charts.sweep import Axes
from miml_core.views.requests import SweepRequest
from miml_core.views.words import (
    describe_parameters,
    describe_protocol,
    describe_setting,
    unranked_note,
)

_HANDICAP_NOTES = {
    "training_size": "Each smaller training set is a part of the next larger one.",
    "label_noise": "A mislabelled training bag has the labels of another, which may equal its own.",
}


def _parsed_grid(request: SweepRequest) -> dict[str, list[Any]]:
    grid, algorithm = {}, request.algorithms[0]
    is_of_several = len(request.algorithms) > 1 or (
        "algorithm" in dict(request.grid) and is_setting("algorithm", algorithm)
    )
    for swept, values in request.grid:
        setting = swept.lower().replace("-", "_")
        if is_setting(setting, REFERENCE if is_of_several else algorithm):
            grid[setting] = list(map(SETTINGS[setting].parse, values))
            continue
        owner, name = owner_of(swept, algorithm)
        if owner not in owners_in(algorithm):
            raise MIMLError(f"{swept} is no parameter of {algorithm}. Is +{owner} missing?")
        column = f"{short_name(owner)}.{name}" if owner in LEARNERS else own_name(name)
        grid[column] = list(map(parameter_of(owner, name).parse, values))
    return grid


@dataclass(frozen=True)
class SweepView(View[SweepRequest]):
    request: SweepRequest
    experiment: Experiment

    @cached_property
    def sweep(self) -> Sweep:
        request, algorithms = self.request, self.request.algorithms
        if not algorithms:
            raise MIMLError("Name at least one algorithm.")
        grid = _parsed_grid(request)
        if grid and len(algorithms) == 1 and not (request.r or request.c):
            return Sweep.plan(self.experiment, algorithms[0], grid, request.overrides)
        r, c = request.r or R_GRID, request.c or C_GRID
        return plan_sweep(self.experiment, algorithms, r, c, grid, request.overrides)

    @cached_property
    def nested(self) -> dict[str, tuple[Comparison, Entry]]:
        """Give the runs of the nested estimate, by the settings that it cannot pick among."""
        sweep, axes = self.sweep, Axes.all_of(self.sweep)
        parts = {"": sweep}
        if self.request.nested and not self.can_nest:
            raise self.request.error(
                "nested", "It picks among parameters and distances, and this grid has neither."
            )
        if not sweep.can_nest:
            parts = dict(zip(axes.titles_of_cells(sweep.settings), sweep.parts, strict=True))
        return {
            title: (Comparison(part.experiment), part.nested(self.request.measure))
            for title, part in parts.items()
            if self.request.nested
        }

    @property
    def can_nest(self) -> bool:
        return self.sweep.can_nest or bool(self.sweep.parts[0].grid)

    def run(self, workers: int | Workers) -> str:
        nested = self.nested.values()  # First, so that a refusal does not wait for the sweep.
        list(self.sweep.folds(workers))
        for comparison, entry in nested:
            comparison.complete([entry], workers)
        return ""

    @property
    def subject(self) -> str:
        sweep = self.sweep
        is_of_several = "algorithm" in sweep.settings
        names = sweep.shown_grid["algorithm"] if is_of_several else [sweep.entry.name]
        return f"{in_a_row(list(map(title_of, names)))} on {self.experiment.data.name}"

    @property
    def title(self) -> str:
        return f"Sweep: {self.subject}"

    def settings(self, experiment: Experiment) -> str:
        protocol = describe_protocol(experiment, self.sweep.settings)
        return sentences(f"{protocol}.", self.parameters(experiment))

    def parameters(self, experiment: Experiment) -> str:
        """Describe the parameters that are not swept, whose presets may follow a swept setting."""
        seen: dict[str, dict[str, dict[object, None]]] = defaultdict(lambda: defaultdict(dict))
        for part in self.sweep.parts or [self.sweep]:
            for owner, values in unswept(part).values.items():
                for name, value in values.items():
                    seen[owner][name][value] = None
        told = {
            owner: {
                name: " or ".join(map(str, values)) if len(values) > 1 else next(iter(values))
                for name, values in by_name.items()
            }
            for owner, by_name in seen.items()
        }
        return describe_parameters([replace(self.sweep.entry, values=told)])

    @cached_property
    def result(self) -> SweepResult | None:
        return self.sweep.so_far()

    @property
    def is_complete(self) -> bool:
        is_nested = not any(run.missing_folds(entry) for run, entry in self.nested.values())
        n_rows = len(self.sweep.cells) * len(self.experiment.splits)
        return is_nested and len(self.rows()) == n_rows

    def rows(self) -> pd.DataFrame:
        """Give the rows by setting, and within a setting by fold."""
        return self.result.rows.sort_index(kind="stable") if self.result else pd.DataFrame()

    def blocks(self) -> Iterator[Block]:
        if self.result:
            measures = dict.fromkeys([*PAPER_MEASURES, self.request.measure])
            summary = self.result.summary
            means = {MEASURES[name].heading: summary[name].map(fixed) for name in measures}
            table = summary[list(self.sweep.grid)].astype(str).assign(**means)
            yield from self.curves(self.result)
            yield Table(table, "Sweep", keys=len(self.sweep.grid), is_folded=True)
            if self.sweep.has_a_best:
                yield from self.heat_maps(self.result)
            yield from self.nested_estimates()

    def notes(self) -> list[str]:
        return list(map(str, self.nested_estimates()))

    def _shared(self, result: SweepResult, draw: Callable[[], Figure], *about: object) -> Figure:
        """Draw a figure once for all visitors, since Plotly takes long to check it."""
        key = key_of(result.key, self.sweep.entry.name, repr(about), is_narrow())
        return self.experiment.workspace.cached(key, draw)

    @property
    def has_bands(self) -> bool:
        asked = self.request.bands
        return charts.suits_bands(self.sweep.grid) if asked is None else asked

    def curves(self, result: SweepResult) -> Iterator[Block]:
        total, done = len(self.experiment.splits), result.rows.index.value_counts()
        least, most = done.min() if len(done) == len(self.sweep.cells) else 0, done.max()
        folds = f"The mean of {total} folds." if total > 1 else "One split."
        if least < total:
            count = str(most) if least == most else f"{least} to {most}"
            folds = f"So far, the mean of {count} of {total} folds. Unfinished points are faded."
        caption = sentences(
            folds,
            "A band is one deviation over the folds." if self.has_bands and total > 1 else "",
            "A time is the folds' lower quartile, with the distances, as if run alone.",
        )
        draw = partial(charts.curves, result.summary, Axes.of(self.sweep), self.has_bands)
        make = partial(self._shared, result, draw, self.has_bands)
        yield Chart("curves", "Quality over the grid", make, caption)
        if notes := [note for name, note in _HANDICAP_NOTES.items() if name in self.sweep.settings]:
            yield Text(sentences(*notes, "The test bags never change."))
        yield Text(unranked_note(result.rows))

    def heat_maps(self, result: SweepResult, chosen: Collection[int] = ()) -> Iterator[Block]:
        """Yield a heat map of the last two axes for each value of the others, and its best cell.

        The rows `chosen` of the summary are outlined.
        """
        measure = self.request.measure
        for title, summary, axes in Axes.of(self.sweep).planes(result.summary):
            draw = partial(charts.heat_map, summary, axes, measure, chosen)
            make = partial(self._shared, result, draw, title, measure, chosen)
            caption = ", ".join(filter(None, [MEASURES[measure].axis_title, title]))
            yield Chart(
                sentences("heat-map", title), "The measure at each setting", make, f"{caption}."
            )
            if best := best_cell(summary, measure):
                so_far = "" if result.summary["finished"].all() else " so far"
                yield Text(
                    f"{sentences(f'Best{so_far}', title and f'for {title}')}: "
                    f"{fixed(best[measure])} at {describe_setting(best, axes.values)}. That "
                    "setting was picked on the test folds, so its "
                    f"{MEASURES[measure].title.lower()} flatters.",
                    "finding",
                    sentences("The best setting", title),
                )

    def nested_estimates(self) -> Iterator[Text]:
        for title, (comparison, entry) in self.nested.items():
            if comparison.missing_folds(entry):
                continue
            results = comparison.finished(entry)
            values = pd.Series([result.measures[self.request.measure] for result in results])
            picks = Counter(describe_setting(result.chosen) for result in results)
            (commonest, count), *others = picks.most_common()
            picked = f"The folds picked {len(picks)} different settings"
            if not others or others[0][1] < count:
                picked = f"Picked most: {commonest}, in {count} of {len(results)}"
            yield Text(
                f"{plus_minus(values.mean(), values.std())}, with the setting picked inside each "
                f"training fold. {picked}.",
                "finding",
                sentences("The nested estimate", title),
                lead=f"{sentences('Nested estimate', title and f'for {title}')}:",
            )
