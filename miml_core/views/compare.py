"""A comparison: the papers' table of quality, the tests, the times, and each label."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.parallel import Workers
from miml_core._runtime.wording import (
    BEST_MARK,
    counted,
    fixed,
    in_a_row,
    p_value,
    plus_minus,
)
from miml_core.datasets import frequent_labels
from miml_core.evaluation import (
    Comparison,
    Entry,
    Experiment,
    FoldResult,
    failure_line,
    make_entries,
    natural_baselines,
    no_better_than_prior,
    pooled_column,
    pooled_label_report,
    precision_recall_curve,
    reliability_table,
    result_rows,
    significance_tests,
    tuning_grid,
    without_failed,
)
from miml_core.models import (
    LEARNERS,
    MEASURES,
    PAPER_MEASURES,
    REFERENCE,
    WRAPPERS,
    owners_in,
    parameters_of,
    short_name,
    title_of,
)
from miml_core.views.base import View
from miml_core.views.blocks import Block, Chart, Heading, Table, Text, sentences
from miml_core.views.charts import compare as charts
from miml_core.views.requests import AlgorithmsRequest, CompareRequest
from miml_core.views.tables import paper_table, quality_table
from miml_core.views.words import describe_parameters, describe_setting, unranked_note

_MOST_LABELS = 25
_signed = partial(fixed, signed=True)
_TEST_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "algorithm": ("Algorithm", title_of),
    "against": ("Against", title_of),
    "verdict": ("Verdict", str),
    "difference": ("Difference", _signed),
    "paired_p": ("p, paired t-test", p_value),
    "corrected_p": ("p, corrected", p_value),
    "low": ("95% from", _signed),
    "high": ("95% to", _signed),
    "jackknife_p": ("p, jackknife", p_value),
    "holm_p": ("p, for the table", p_value),
}
_TEST_NOTES = {
    "jackknife_p": "With a single split, each test bag or group is left out in turn.",
    "paired_p": "The paired t-test is the paper's. Folds share training bags, which makes it too "
    "eager, so the verdict goes by Nadeau and Bengio's correction.",
    "holm_p": "Holm's method allows for the number of tests, not counting the label prior's.",
}


def overrides_with_grid(request: AlgorithmsRequest) -> dict[str, dict[str, object]]:
    """Give the request's parameters, with the values that its tuned algorithms are to try."""
    overrides, grid = request.overrides, {}
    tuned = [owners_in(name) for name in request.algorithms if "tuned" in owners_in(name)]
    declared = {
        f"{short_name(owner)}.{name}" if owner in LEARNERS else name: parameter
        for owners in tuned
        for owner in owners
        if owner not in WRAPPERS
        for name, parameter in parameters_of(owner).items()
    }
    for name, values in request.grid:
        if name not in declared:
            offered = f"Choose from: {', '.join(declared)}." if tuned else "Add +tuned to one."
            raise request.error("grid", f"No tuned algorithm has {name!r}. {offered}")
        grid[name] = list(map(declared[name].parse, values))
    if grid:
        overrides.setdefault("tuned", {})["grid"] = grid
    return overrides


def describe_entries(entries: Sequence[Entry]) -> str:
    """Name the parameters, and the grid from which each fold of a tuned algorithm picks its own."""
    told = [describe_parameters(entries)]
    for entry in entries:
        if grid := tuning_grid(entry):
            axes = (f"{name} = {', '.join(map(str, values))}" for name, values in grid.items())
            told.append(f"In each fold, {title_of(entry.name)} picks from {'; '.join(axes)}.")
    return sentences(*told)


def method_of(request: AlgorithmsRequest) -> str:
    """Name the algorithm that a paper's table is about: the one given, the user's, or the first."""
    own = [name for name in request.algorithms if ":" in name]
    return request.choice("against", [*own, *request.algorithms, REFERENCE])


@dataclass(frozen=True)
class CompareView(View[CompareRequest]):
    request: CompareRequest
    experiment: Experiment

    @cached_property
    def entries(self) -> list[Entry]:
        request = self.request
        if not request.algorithms:
            raise request.error("algorithms", "Name at least one algorithm.")
        method_of(request)
        names, overrides = [*request.algorithms, REFERENCE], overrides_with_grid(request)
        return make_entries(self.experiment, names, overrides, r=request.r, c=request.c)

    def run(self, workers: int | Workers) -> str:
        results = Comparison(self.experiment).run(self.entries, workers)
        return failure_line(without_failed(results, self.entries)[1])

    @property
    def title(self) -> str:
        return f"Compare: algorithms on {self.experiment.data.name}"

    def parameters(self, experiment: Experiment) -> str:
        return describe_entries(self.entries)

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
            "Mean ± deviation over the folds." if n_folds > 1 else "One split.",
            f"{BEST_MARK} marks the best; ↑ higher is better, ↓ lower.",
            "The label prior ignores the bags, and is always shown as the mark to beat.",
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
        by_measures: dict[str, list[str]] = defaultdict(list)
        if self.results:
            failed = no_better_than_prior(self._rows_of(self.results), self._measures)
            for name, measures in failed.items():
                titles = in_a_row([MEASURES[measure].title for measure in measures])
                by_measures[titles].append(title_of(name))
        cases = "; ".join(f"{in_a_row(names)} on {on}" for on, names in by_measures.items())
        yield Text(
            cases and f"No better than the label prior, which ignores the bags: {cases}.", "info"
        )

    def _against(self, method: str) -> dict[str, list[str]]:
        return {name: [method] for name in self.results if name != method}

    def _tests(self, pairs: dict[str, list[str]], measure: str) -> pd.DataFrame:
        experiment, seed = self.experiment, self.experiment.settings.seed
        results = [fold for folds in self.results.values() for fold in folds]
        compared = [(result.entry.name, result.entry.key) for result in results]
        return experiment.workspace.cached(
            key_of(experiment.key, "significance", compared, pairs, measure, seed),
            lambda: significance_tests(results, pairs, measure, len(experiment.data), seed),
        )

    def _for_paper(self) -> Table:
        method = method_of(self.request)
        tests = (self._tests(self._against(method), measure) for measure in self._measures)
        verdicts = [{test.algorithm: test.verdict for test in each.itertuples()} for each in tests]
        table = quality_table(self._rows_of(self.results), self._measures)
        frame, legend = paper_table(table, "Measure", verdicts, method)
        about = "Each row's tests are corrected for shared training bags and by Holm's method."
        return Table(frame, "Quality", sentences(legend, about), has_total=True)

    def _significance(self) -> Iterator[Block]:
        measure, rows = self.request.measure, self._rows_of(self.results)
        about = "A point is a fold, and a line joins the same fold."
        make = partial(charts.paired_folds, rows, measure)
        yield Chart("folds", "Each fold's result", make, about if rows["fold"].max() > 1 else "")
        pairs = natural_baselines(list(self.results))
        if self.request.against:
            pairs = self._against(method_of(self.request))
        tests = self._tests(pairs, measure)
        if tests.empty:
            return
        table = pd.DataFrame(
            {
                title: tests[name].map(form)
                for name, (title, form) in _TEST_COLUMNS.items()
                if name in tests
            }
        ).rename(columns={"Difference": f"Difference in {MEASURES[measure].heading}"})
        notes = [note for column, note in _TEST_NOTES.items() if column in tests]
        if MEASURES[measure].ranks_labels and any("calibrated" in name for name in self.results):
            notes.append(
                "Calibration keeps a bag's labels in order, so look for its effect in Hamming loss."
            )
        caption = sentences("Verdicts are at the 0.05 level.", *notes)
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
        seconds, measure = means["train_seconds"] + means["test_seconds"], self.request.measure
        make = partial(charts.quality_against_time, seconds, means[measure], measure)
        yield Chart("time", "Quality against time", make)

    def _tuning(self) -> Iterator[Block]:
        picks = {
            title_of(name): {fold.fold + 1: describe_setting(fold.chosen) for fold in folds}
            for name, folds in self.results.items()
            if folds[0].chosen
        }
        yield Table(
            pd.DataFrame(picks).reset_index(names="Fold"),
            "The setting that each fold picked",
            "Each fold picked its setting by cross-validating on its own training bags.",
            terms=("Fold", "Setting picked"),
        )

    @property
    def pair(self) -> list[str]:
        """Name the two algorithms that are drawn by label, or the only one that is finished."""
        names = [entry.name for entry in self.entries]
        first = self.request.choice("first", names, method_of(self.request))
        second = self.request.choice("second", [name for name in names if name != first] or names)
        wanted = dict.fromkeys([first, second, *names])
        return [name for name in wanted if name in self.results][:2]

    def _labels(self) -> Iterator[Block]:
        data = self.experiment.data
        reports = {
            name: pooled_label_report(self.results[name], data.shown_labels) for name in self.pair
        }
        first, second = reports[self.pair[0]], reports[self.pair[-1]]
        frequent = frequent_labels(data, _MOST_LABELS)
        drawn = {name: report.iloc[frequent] for name, report in reports.items()}
        for measure, note in (
            ("precision", "A label that is never predicted gets 0."),
            ("recall", ""),
        ):
            higher = (second[measure] > first[measure]).sum()
            count = f"The second is higher on {higher:,} of {counted(data.n_labels, 'label')}."
            caption = sentences(count if len(reports) > 1 else "", note)
            make = partial(charts.by_label, drawn, measure)
            yield Chart(measure, f"{measure.capitalize()} of each label", make, caption)
        if data.n_labels > _MOST_LABELS:
            both = first.merge(second, on=["label", "bags"], suffixes=(", first", ", second"))
            yield Table(
                (both if len(reports) > 1 else first).round(3),
                "Precision and recall of every label",
                f"The charts have the {_MOST_LABELS} most frequent labels.",
                is_cut=True,
            )
        yield from self._one_label(self.request.label_in("label", data) or 0)

    def _one_label(self, label: int) -> Iterator[Block]:
        yield Heading(f"One label: {self.experiment.data.shown_labels[label]}")
        curves = {
            name: precision_recall_curve(*pooled_column(self.results[name], label))
            for name in self.pair
        }
        yield Chart(
            "precision-recall",
            "Precision against recall",
            partial(charts.precision_recall, curves),
            "Each point is one threshold on the score, over the test bags of all folds. "
            "With + calibrated, a second chart shows whether the probabilities come true.",
        )
        calibrated = [
            name for name, folds in self.results.items() if folds[0].probabilities is not None
        ]
        tables = {
            name: reliability_table(*pooled_column(self.results[name], label, "probabilities"))
            for name in [name for name in self.pair if name in calibrated] or calibrated
        }
        if tables:
            yield Chart(
                "reliability",
                "Probabilities against outcomes",
                partial(charts.reliability, tables),
                "For calibrated rows only. On the diagonal, probabilities are true to their word. "
                "Larger points hold more bags.",
            )
