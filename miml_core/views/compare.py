"""A comparison: the papers' table of quality, the tests, the times, and the labels."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers
from miml_core._runtime.wording import (
    BEST_MARK,
    fixed,
    in_a_row,
    p_value,
    plus_minus,
)
from miml_core.datasets import frequent_labels
from miml_core.datasets.bags import Floats
from miml_core.evaluation import (
    Comparison,
    Entry,
    Experiment,
    FoldResult,
    failure_line,
    make_entries,
    natural_baselines,
    owner_of,
    pooled,
    pooled_label_report,
    precision_recall_curve,
    reliability_table,
    result_rows,
    significance_tests,
    tuning_grid,
    without_failed,
)
from miml_core.models import (
    MEASURES,
    PAPER_MEASURES,
    REFERENCE,
    owners_in,
    parameters_of,
    title_of,
)
from miml_core.views.base import View
from miml_core.views.blocks import Block, Chart, Heading, Table, Text, sentences
from miml_core.views.charts import compare as charts
from miml_core.views.requests import AlgorithmsRequest, CompareRequest
from miml_core.views.tables import paper_table, quality_table
from miml_core.views.words import describe_parameters, unranked_note

_MOST_LABELS = 25
_BY_LABEL = {
    "precision": "Of the bags that are given a label, the share that have it; 0 if none are.",
    "recall": "Of the bags that have a label, the share that are given it.",
}
_TEST_NOTES = {
    "corrected_p": "The test is the paired t-test, with Nadeau and Bengio's correction for folds "
    "that share training bags.",
    "jackknife_p": "With a single split, the test leaves out each test bag or group in turn.",
    "holm_p": "Holm's method raises p for the number of tests, not counting the label prior's.",
}


def method_of(request: AlgorithmsRequest) -> str:
    """Name the algorithm that a paper's table is about: the one given, the user's, or the first."""
    own = [name for name in request.algorithms if ":" in name]
    return request.choice("against", [*own, *request.algorithms, REFERENCE])


@dataclass(frozen=True)
class Contest:
    """The algorithms of a request on one set, with the results that they have so far.

    `also` are run beside those that the request names.
    """

    request: AlgorithmsRequest
    experiment: Experiment
    also: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def entries(self) -> list[Entry]:
        request = self.request
        if not request.algorithms:
            raise request.error("algorithms", "Name at least one algorithm.")
        method_of(request)  # A wrong name is refused before the long work.
        overrides, names = request.overrides, [*request.algorithms, *self.also]
        if request.grid:
            grid = {name: self._to_try(name, texts) for name, texts in request.grid}
            overrides.setdefault("tuned", {})["grid"] = grid
        return make_entries(self.experiment, names, overrides, r=request.r, c=request.c)

    def _to_try(self, name: str, texts: tuple[str, ...]) -> list[object]:
        """Parse a grid's values. If no algorithm has its parameter, `make_entries` will say so."""
        for algorithm in self.request.algorithms:
            owner, parameter = owner_of(name, algorithm)
            if owner in owners_in(algorithm) and parameter in parameters_of(owner):
                return list(map(parameters_of(owner)[parameter].parse, texts))
        return list(texts)

    def failures(self, workers: int | Workers) -> dict[str, str]:
        """Compute the folds that are missing, and give the message of each entry that fails."""
        results = Comparison(self.experiment).run(self.entries, workers)
        return without_failed(results, self.entries)[1]

    def parameters(self, experiment: Experiment) -> str:
        """Name the parameters, and the grid from which each fold of a tuned algorithm picks."""
        told = [describe_parameters(self.entries)]
        for entry in self.entries:
            if grid := tuning_grid(entry):
                axes = (f"{name} = {', '.join(map(str, grid[name]))}" for name in grid)
                told.append(f"In each fold, {title_of(entry.name)} picks from {'; '.join(axes)}.")
        return sentences(*told)

    @cached_property
    def _so_far(self) -> dict[str, list[FoldResult]]:
        return {entry.name: Comparison(self.experiment).finished(entry) for entry in self.entries}

    @cached_property
    def results(self) -> dict[str, list[FoldResult]]:
        """Give the results of the algorithms that have all their folds."""
        n_folds = len(self.experiment.splits)
        return {name: folds for name, folds in self._so_far.items() if len(folds) == n_folds}

    def _rows_of(self, results: dict[str, list[FoldResult]]) -> pd.DataFrame:
        return result_rows([fold for folds in results.values() for fold in folds], self.entries)

    def rows(self) -> pd.DataFrame:
        return self._rows_of({name: self._so_far[name] for name in self.request.algorithms})

    def against(self, method: str) -> dict[str, str]:
        return {name: method for name in self.results if name != method}

    def tests(self, pairs: Mapping[str, str | list[str]], measure: str) -> pd.DataFrame:
        experiment, seed = self.experiment, self.experiment.settings.seed
        results = [fold for folds in self.results.values() for fold in folds]
        compared = [(result.entry.name, result.entry.key) for result in results]
        return experiment.workspace.cached(
            key_of(experiment.key, "significance", compared, pairs, measure, seed),
            lambda: significance_tests(results, pairs, measure, len(experiment.data), seed),
        )


@dataclass(frozen=True)
class CompareView(Contest, View[CompareRequest]):
    request: CompareRequest
    also = (REFERENCE,)

    def run(self, workers: int | Workers) -> str:
        return failure_line(self.failures(workers))

    @property
    def title(self) -> str:
        return f"Compare: algorithms on {self.experiment.data.name}"

    def blocks(self) -> Iterator[Block]:
        if any(self._so_far[name] for name in self.request.algorithms):
            yield from self.quality()
        if self.results.keys() & set(self.request.algorithms):
            for title, section in self.sections().values():
                yield Heading(title)
                yield from section()

    def sections(self) -> dict[str, tuple[str, Callable[[], Iterator[Block]]]]:
        """List the closer looks at the finished algorithms, each with its title."""
        sections: dict[str, tuple[str, Callable[[], Iterator[Block]]]] = {
            "folds": ("Folds and significance", self._significance),
            "time": ("Time", self._times),
            "labels": ("By label", self._labels),
            "label": ("One label", self._one_label),
        }
        if any(folds[0].chosen for folds in self.results.values()):
            sections["tuning"] = "Tuning", self._tuning
        return sections

    @property
    def _measures(self) -> list[str]:
        usual = MEASURES if self.request.more else PAPER_MEASURES
        return list(dict.fromkeys([*usual, self.request.measure]))

    def quality(self) -> Iterator[Block]:
        rows, n_folds = self._rows_of(self._so_far), len(self.experiment.splits)
        if rows.empty:
            return
        notes = [
            "Each figure is the mean ± its deviation over the folds."
            if n_folds > 1
            else "There is one split.",
            f"{BEST_MARK} marks the best. ↑ means that higher is better, and ↓ lower.",
            "The label prior guesses from how common each label is, and is the mark to beat.",
            unranked_note(rows),
        ]
        if any("mimlboost" in entry.values for entry in self.entries):
            notes.append("MIMLBoost here boosts a least-squares SVM, not the original's full SVM.")
        if absent := [title_of(name) for name, folds in self._so_far.items() if not folds]:
            notes.append(f"Without a result: {in_a_row(absent)}.")
        table = quality_table(rows, self._measures, n_folds)
        can_test = (
            "Folds" not in table and len(table) > 1 and method_of(self.request) in self.results
        )
        yield Table(
            table, "Quality", sentences(*notes), for_paper=self._for_paper if can_test else None
        )
        if REFERENCE in self.results:
            means = (
                self._rows_of(self.results).groupby("algorithm", sort=False)[self._measures].mean()
            )
            for name, own in means.drop(REFERENCE).iterrows():
                failed = [
                    MEASURES[measure].title
                    for measure in self._measures
                    if MEASURES[measure].gain(own[measure], means[measure][REFERENCE]) <= 0
                ]
                if failed:
                    yield Text(
                        f"{title_of(str(name))} is no better than the label prior on "
                        f"{in_a_row(failed)}.",
                        "caution",
                    )

    def _for_paper(self) -> Table:
        method = method_of(self.request)
        tests = (self.tests(self.against(method), measure) for measure in self._measures)
        verdicts = [{test.algorithm: test.verdict for test in each.itertuples()} for each in tests]
        table = quality_table(self._rows_of(self.results), self._measures)
        frame, legend = paper_table(table, "Measure", verdicts, method)
        about = "Each row's tests are corrected for shared training bags and by Holm's method."
        return Table(frame, "Quality", sentences(legend, about), has_total=True)

    @property
    def _drawn(self) -> dict[str, list[FoldResult]]:
        """Leave out the label prior, which would squeeze the others into a corner of a chart."""
        drawn = {name: folds for name, folds in self.results.items() if name != REFERENCE}
        return drawn if len(drawn) > 1 else self.results

    def _significance(self) -> Iterator[Block]:
        measure, rows = self.request.measure, self._rows_of(self._drawn)
        about = "A point is a fold, and a line joins the same fold."
        make = partial(charts.paired_folds, rows, measure)
        yield Chart("folds", "Each fold's result", make, about if rows["fold"].max() > 1 else "")
        pairs = natural_baselines(list(self.results))
        if self.request.against:
            pairs = self.against(method_of(self.request))
        tests = self.tests(pairs, measure)
        if tests.empty:
            return
        table = pd.DataFrame(
            {
                "Algorithm": tests["algorithm"].map(title_of),
                "Against": tests["against"].map(title_of),
                "Verdict": tests["verdict"],
                f"Difference in {MEASURES[measure].heading}": [
                    fixed(difference, signed=True) for difference in tests["difference"]
                ],
                "p-value": tests["p"].map(p_value),
            }
        )
        notes = [note for column, note in _TEST_NOTES.items() if column in tests]
        if MEASURES[measure].ranks_labels and any("calibrated" in name for name in self.results):
            notes.append(
                "Calibration keeps a bag's labels in order, so look for its effect in Hamming loss."
            )
        caption = sentences("A difference is significant if p is below 0.05.", *notes)
        yield Table(table, "Significance", caption, keys=2)

    def _times(self) -> Iterator[Block]:
        grouped = self._rows_of(self.results).groupby("algorithm", sort=False)
        means, deviations = grouped.mean(numeric_only=True), grouped.std(numeric_only=True)
        table = pd.DataFrame({"Algorithm": means.index.map(title_of)})
        for title, column in (("Training (s)", "train_seconds"), ("Test (s)", "test_seconds")):
            table[title] = list(map(plus_minus, means[column], deviations[column]))
        caption = (
            "Seconds per fold, as in the kNN paper's Table V. Distances and the learned metric are "
            "counted for every algorithm that uses them, even when they came from a cache. Folds "
            "run side by side, so times vary with the machine's load."
        )
        yield Table(table, "Seconds per fold", caption, is_checked=False)
        drawn, measure = means.loc[list(self._drawn)], self.request.measure
        seconds = drawn["train_seconds"] + drawn["test_seconds"]
        make = partial(charts.quality_against_time, seconds, drawn[measure], measure)
        yield Chart("time", "Quality against time", make)

    def _tuning(self) -> Iterator[Block]:
        rows = self._rows_of(self.results).query("chosen != ''")
        rows = rows.assign(chosen=rows["chosen"].str.replace("=", " = "))
        picks = rows.pivot(index="fold", columns="algorithm", values="chosen")
        yield Table(
            picks.rename(columns=title_of).reset_index(names="Fold"),
            "The setting that each fold picked",
            "Each fold picked its setting by cross-validating on its own training bags.",
            terms=("Fold", "Setting picked"),
        )

    def _labels(self) -> Iterator[Block]:
        data = self.experiment.data
        reports = {
            name: pooled_label_report(folds, data.shown_labels)
            for name, folds in self._drawn.items()
        }
        frequent = frequent_labels(data, _MOST_LABELS)
        drawn = {name: report.iloc[frequent] for name, report in reports.items()}
        for measure, caption in _BY_LABEL.items():
            make = partial(charts.by_label, drawn, measure)
            yield Chart(measure, f"{measure.capitalize()} of each label", make, caption)
        if data.n_labels > _MOST_LABELS:
            table = pd.concat(
                reports.values(), keys=list(map(title_of, reports)), names=["Algorithm"]
            )
            yield Table(
                table.reset_index("Algorithm").round(3),
                "Precision and recall of every label",
                f"The charts have the {_MOST_LABELS} most frequent labels.",
                keys=2,
                is_cut=True,
            )

    def _one_label(self) -> Iterator[Block]:
        data = self.experiment.data
        label = self.request.label_in("label", data) or 0

        def of_label(folds: list[FoldResult], field: str) -> tuple[Floats, Floats]:
            truth, values = pooled(folds, "labels", field)
            return truth[:, label], values[:, label]

        yield Heading(f"Precision against recall for {data.shown_labels[label]}")
        curves = {
            name: precision_recall_curve(*of_label(folds, "scores"))
            for name, folds in self._drawn.items()
        }
        yield Chart(
            "precision-recall",
            "Precision against recall",
            partial(charts.precision_recall, curves),
            "Each point is one threshold on the score, over the test bags of all folds.",
        )
        tables = {
            name: reliability_table(*of_label(folds, "probabilities"))
            for name, folds in self.results.items()
            if folds[0].probabilities is not None
        }
        if tables:
            yield Heading("Do the calibrated probabilities come true?")
            yield Chart(
                "reliability",
                "Probabilities against outcomes",
                partial(charts.reliability, tables),
                "On the diagonal, they do. Larger points hold more bags.",
            )
