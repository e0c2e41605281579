"""A sweep: its answer, then curves and a heat map or else dots, and the nested estimate."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers
from miml_core._runtime.wording import counted, fixed, in_a_row, plus_minus
from miml_core.datasets import C_GRID, R_GRID
from miml_core.evaluation import (
    Comparison,
    Entry,
    Experiment,
    Sweep,
    Verdicts,
    best_cell,
    is_setting,
    judge,
    own_name,
    owner_of,
    plan_sweep,
    swept_parameter,
    usual_values,
)
from miml_core.models import LEARNERS, MEASURES, PAPER_MEASURES, REFERENCE, owners_in, title_of
from miml_core.models.grids import cells_of
from miml_core.views.base import View
from miml_core.views.blocks import Block, Chart, Table, Text, sentences
from miml_core.views.charts import sweep as charts
from miml_core.views.requests import SweepRequest
from miml_core.views.words import (
    describe_parameters,
    describe_protocol,
    unranked_note,
)

_NOTES = {
    "training_size": "Each smaller training set is a part of the next larger one, and the test "
    "bags never change.",
    "label_noise": "A mislabelled training bag has the labels of another, which may equal its own. "
    "The test bags keep theirs.",
    "distance": "A pooled vector is the mean of a bag's instances. MaxSim is the late-interaction "
    "score of ColBERT and ColPali.",
}
_MOST_CURVES_TOLD = 3


def suits_bands(axes: list[str]) -> bool:
    """Whether the spread over folds is shown unasked, as it is around algorithms' curves."""
    return axes[:-1] == ["algorithm"]


@dataclass(frozen=True)
class SweepView(View[SweepRequest]):
    request: SweepRequest
    experiment: Experiment

    def _parsed_grid(self) -> dict[str, list[Any]]:
        grid, (algorithm, *others) = {}, self.request.algorithms
        if "algorithm" in dict(self.request.grid) and is_setting("algorithm", algorithm):
            others.append(algorithm)
        for name, texts in self.request.grid:
            whose = REFERENCE if others else algorithm
            if is_setting(setting := name.lower().replace("-", "_"), whose):
                name = setting
            else:
                whose, (owner, parameter) = algorithm, owner_of(name, algorithm)
                if owner not in owners_in(algorithm):
                    raise MIMLError(f"{name} is no parameter of {algorithm}. Is +{owner} missing?")
                name = name if owner in LEARNERS else own_name(parameter)
            values = list(map(swept_parameter(name, whose).parse, texts))
            grid[name] = values or usual_values(self.experiment, name, whose)
        return grid

    @cached_property
    def sweep(self) -> Sweep:
        request, algorithms = self.request, self.request.algorithms
        grid = self._parsed_grid() if algorithms else {}
        if grid and len(algorithms) == 1 and not (request.r or request.c):
            return Sweep.plan(self.experiment, algorithms[0], grid, request.overrides)
        r, c = request.r or R_GRID, request.c or C_GRID
        return plan_sweep(self.experiment, algorithms, r, c, grid, request.overrides)

    @property
    def _not_nested(self) -> list[str]:
        """The settings that the nested estimate cannot pick among."""
        return [] if self.sweep.settings == ["distance"] else self.sweep.settings

    @property
    def can_nest(self) -> bool:
        return len(self._not_nested) < len(self.sweep.grid)

    @cached_property
    def nested(self) -> dict[str, tuple[Comparison, Entry]]:
        """Give the runs of the nested estimate, by the settings that it cannot pick among."""
        sweep, request = self.sweep, self.request
        if not request.nested:
            return {}
        if not self.can_nest:
            raise request.error(
                "nested", "It picks among parameters and distances, and this grid has neither."
            )
        return {
            sweep.title_at(cell, cell): (sweep.at(cell)[0], sweep.nested(request.measure, cell))
            for cell in cells_of({name: sweep.grid[name] for name in self._not_nested})
        }

    def run(self, workers: int | Workers) -> str:
        nested = self.nested.values()  # First, so that a refusal does not wait for the sweep.
        list(self.sweep.folds(workers))
        for comparison, entry in nested:
            comparison.complete([entry], workers)
        return ""

    @property
    def subject(self) -> str:
        names = dict.fromkeys(title_of(entry.name) for _, entry in self.sweep.parts)
        return f"{in_a_row(list(names))} on {self.experiment.data.name}"

    @property
    def title(self) -> str:
        return f"Sweep: {self.subject}"

    def settings(self, experiment: Experiment) -> str:
        protocol = describe_protocol(experiment, self.sweep.settings)
        return sentences(f"{protocol}.", self.parameters(experiment))

    def parameters(self, experiment: Experiment) -> str:
        """Describe the parameters that are not swept, whose presets may follow a swept setting."""
        seen: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
        for _, entry in self.sweep.parts:
            swept = {owner_of(name, entry.name) for name in self.sweep.grid}
            for owner, values in entry.values.items():
                for name, value in values.items():
                    if (owner, name) not in swept and value is not False:
                        seen[owner][name][str(value)] = None
        told = {
            owner: {name: " or ".join(values) for name, values in by_name.items()}
            for owner, by_name in seen.items()
        }
        return describe_parameters([replace(self.sweep.entry, values=told)])

    @cached_property
    def _so_far(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.sweep.so_far()

    def rows(self) -> pd.DataFrame:
        """Give the rows by setting, and within a setting by fold."""
        return self._so_far[0]

    @property
    def summary(self) -> pd.DataFrame:
        return self._so_far[1]

    @property
    def _is_finished(self) -> bool:
        return len(self.rows()) == len(cells_of(self.sweep.grid)) * len(self.experiment.splits)

    @property
    def is_complete(self) -> bool:
        is_nested = not any(run.missing_folds(entry) for run, entry in self.nested.values())
        return is_nested and self._is_finished

    def blocks(self) -> Iterator[Block]:
        if len(self.summary):
            yield from self.answer()
            if self.sweep.has_curves and self.sweep.has_a_best:
                yield self.heat_map()
            measures = dict.fromkeys([*PAPER_MEASURES, self.request.measure])
            means = {MEASURES[name].heading: self.summary[name].map(fixed) for name in measures}
            table = self.summary[list(self.sweep.grid)].astype(str).assign(**means)
            yield Table(table, "Sweep", keys=len(self.sweep.grid), is_folded=True)
            yield from self.nested_estimates()

    def notes(self) -> list[str]:
        return list(map(str, self.nested_estimates()))

    def answer(self) -> Iterator[Block]:
        """Yield the sentence that the view opens on, and the chart that shows it."""
        yield from self._curves() if self.sweep.has_curves else self._dots()
        notes = (note for name, note in _NOTES.items() if name in self.sweep.axes)
        yield Text(sentences(*notes, unranked_note(self.rows())))

    def _finding(self) -> Text:
        """Name the best and the worst cell, or tell how curves run whose cells are no choice."""
        sweep, summary, measure = self.sweep, self.summary, self.request.measure
        scale, best = MEASURES[measure], best_cell(summary, measure)
        if best is None:
            return Text("")
        if sweep.has_a_best:
            worst = summary.to_dict("index")[scale.gain(summary[measure], 0).idxmin()]
            text = f"is best at {sweep.title_at(best)}, with {fixed(best[measure])}"
            if len(summary) > 1:
                text += (
                    f", and worst at {sweep.title_at(worst)}, with {fixed(worst[measure])}. The "
                    "best was picked on the test folds, so its figure flatters"
                )
        else:
            along = sweep.axes[-1]
            spans = [
                sentences(
                    f"from {fixed(rows[measure].iloc[0])} to {fixed(rows[measure].iloc[-1])}",
                    title and f"for {title}",
                )
                for _, title, rows in charts.curves_in(sweep, summary)
            ]
            text = (
                f"goes {in_a_row(spans[:_MOST_CURVES_TOLD])}, as the "
                f"{along.replace('_', ' ')} grows from {summary[along].min()} to "
                f"{summary[along].max()}"
            )
        lead = "" if self._is_finished else "So far:"
        return Text(f"{scale.title} {text}.", "finding", "What the sweep shows", lead)

    def _curves(self) -> Iterator[Block]:
        total, bands = len(self.experiment.splits), self.request.bands
        if bands is None:
            bands = suits_bands(self.sweep.axes)
        caption = sentences(
            "Lower is better in every panel.",
            f"A point is the mean of {total} folds." if total > 1 else "There is one split.",
            "" if self._is_finished else "Faded curves still lack some of them.",
            "A band reaches one deviation over the folds to each side." if bands else "",
            "A time is that of the quicker folds, with the distances, as if run alone.",
        )
        yield self._finding()
        make = partial(charts.curves, self.sweep, self.summary, bands)
        yield Chart("curves", "Quality over the grid", make, caption)

    def _dots(self) -> Iterator[Block]:
        sweep, summary, measure = self.sweep, self.summary, self.request.measure
        if not (self._is_finished and len(summary) > 1 and summary[measure].notna().all()):
            yield self._finding()
            return
        verdicts: Verdicts = self.experiment.workspace.cached(
            key_of(sweep.key, measure, self.experiment.settings.seed),
            partial(judge, sweep, summary, measure),
        )
        table, folds = verdicts.table, counted(len(self.experiment.splits), "fold")
        yield Text(verdicts.reason, "finding", "The verdict on the settings", verdicts.answer)
        yield Chart(
            "dots",
            "Each setting against the baseline",
            partial(charts.dots, table, measure, f"{self.subject}, {folds}"),
            "A bar that crosses the dashed line means no clear difference. The bars allow for "
            "folds that share training bags, and hold for all pairs of settings at once, so also "
            "for the one that came out best.",
        )
        signed = table[["difference", "low", "high"]].map(partial(fixed, signed=True))
        shown = {
            "Setting": table["setting"],
            MEASURES[measure].heading: table[measure].map(fixed),
            **signed.set_axis(["Difference from the baseline", "95% from", "95% to"], axis=1),
            "Verdict": table["verdict"],
        }
        yield Table(pd.DataFrame(shown), "Each setting against the baseline")

    def heat_map(self, chosen: Collection[int] = ()) -> Chart:
        """Make the heat map of the measure, in which the cells `chosen` are outlined too."""
        measure = self.request.measure
        return Chart(
            "heat-map",
            "The measure at each setting",
            partial(charts.heat_map, self.sweep, self.summary, measure, chosen),
            f"{MEASURES[measure].axis_title}. The best cell has an orange outline.",
        )

    def nested_estimates(self) -> Iterator[Text]:
        for title, (comparison, entry) in self.nested.items():
            if comparison.missing_folds(entry):
                continue
            results = comparison.finished(entry)
            values = pd.Series([result.measures[self.request.measure] for result in results])
            yield Text(
                f"{plus_minus(values.mean(), values.std())}, with the setting picked inside each "
                "training fold, so that the test bags have no say in it.",
                "finding",
                sentences("The nested estimate", title),
                lead=f"{sentences('Nested estimate', title and f'for {title}')}:",
            )
