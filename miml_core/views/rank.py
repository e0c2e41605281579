"""Algorithms across several sets: each set's results, the mean ranks, and Friedman's test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import isfinite
from typing import Self

import pandas as pd

from miml_core._runtime.parallel import Workers
from miml_core._runtime.progress import steps
from miml_core._runtime.wording import BEST_MARK, fixed, in_a_row, p_value
from miml_core.evaluation import Experiment, Standings, failure_line, rank_rows, standings
from miml_core.evaluation.across_sets import titled_sets
from miml_core.evaluation.statistics.friedman import FEWEST_ALGORITHMS, FEWEST_SETS
from miml_core.evaluation.statistics.t_tests import LEVEL
from miml_core.models import MEASURES, title_of
from miml_core.views.base import Source, View
from miml_core.views.blocks import Block, Chart, Heading, Table, Text, sentences
from miml_core.views.charts import compare as charts
from miml_core.views.compare import Contest, method_of
from miml_core.views.requests import RankRequest
from miml_core.views.tables import marked_means, paper_table


@dataclass(frozen=True)
class RankView(View[RankRequest]):
    request: RankRequest
    contests: Mapping[str, Contest]

    @classmethod
    def of(cls, request: RankRequest, sources: Sequence[Source]) -> Self:
        titles = titled_sets([source.data for source in sources], request.data[: len(sources)])
        contests = (Contest(request, source.experiment(request)) for source in sources)
        return cls(request, dict(zip(titles, contests, strict=True)))

    def run(self, workers: int | Workers) -> str:
        return failure_line(
            {
                f"{name} on {title}": message
                for title, contest in steps(self.contests.items(), "Going through the sets")
                for name, message in contest.failures(workers).items()
            }
        )

    @property
    def title(self) -> str:
        return "Compare: algorithms across sets"

    @property
    def experiments(self) -> list[Experiment]:
        return [contest.experiment for contest in self.contests.values()]

    def parameters(self, experiment: Experiment) -> str:
        return Contest(self.request, experiment).parameters(experiment)

    def rows(self) -> pd.DataFrame:
        return rank_rows({title: contest.rows() for title, contest in self.contests.items()})

    def blocks(self) -> Iterator[Block]:
        rows, measure = self.rows(), self.request.measure
        if rows.empty:
            return
        n_folds = {title: len(each.experiment.splits) for title, each in self.contests.items()}
        ranked = standings(rows, measure, n_folds)
        columns = {
            title: marked_means(means, ranked.deviations[title], measure)
            for title, means in ranked.means.items()
        }
        table = pd.DataFrame(columns)
        table.insert(0, "Algorithm", ranked.means.index.map(title_of), allow_duplicates=True)
        yield Table(
            table,
            "Algorithms by sets",
            f"{MEASURES[measure].axis_title}: mean ± deviation over the folds; {BEST_MARK} marks a "
            "set's best. Each set runs with its own usual settings and folds.",
            terms=("Algorithm", "Result on a set"),
            for_paper=partial(self._for_paper, table),
        )
        if not ranked.summary.empty:
            yield from _ranks(ranked)

    def _for_paper(self, table: pd.DataFrame) -> Table:
        method, measure, verdicts = method_of(self.request), self.request.measure, []
        for contest in self.contests.values():
            # Each pair by itself, as in the table of ranks.
            tests = (contest.tests({name: method}, measure) for name in contest.against(method))
            verdicts.append(
                {row.algorithm: row.verdict for each in tests for row in each.itertuples()}
            )
        frame, legend = paper_table(table, "Set", verdicts, method)
        caption = sentences(
            legend, "Each test is corrected for the training bags that folds share."
        )
        return Table(frame, MEASURES[measure].axis_title, caption, has_total=True)


def _ranks(ranked: Standings) -> Iterator[Block]:
    summary = ranked.summary
    about = (
        "Wins, ties and losses are against each other algorithm on each set. A difference is a tie "
        f"unless the corrected t-test finds it significant at the {LEVEL} level."
    )
    if ranked.untested_sets:
        about += f" Too few folds to test, so all tie there: {in_a_row(ranked.untested_sets)}."
    yield Heading("Ranks", about)
    titles = summary.index.map(title_of)
    table = pd.DataFrame(
        {"Algorithm": titles, "Mean rank ↓": summary["mean_rank"].map(partial(fixed, digits=2))}
    )
    for name in ("wins", "ties", "losses"):
        table[name.capitalize()] = summary[name].map(partial(fixed, digits=0))
    yield Table(table, "Ranks")
    reach = ranked.test.critical_difference if ranked.test and ranked.test.is_significant else 0
    bars = "A bar is one critical difference long, so two that overlap cannot be told apart."
    make = partial(charts.mean_ranks, summary["mean_rank"], reach)
    yield Chart("ranks", "The mean ranks", make, bars if reach else "")
    yield Text(sentences(*_verdict(ranked)), "finding", "The test of the ranks")
    times = pd.DataFrame({"Algorithm": titles, "Seconds per fold": summary["seconds"].map(fixed)})
    yield Table(times, "Seconds per fold", "The mean over the sets.", is_checked=False)
    make = partial(charts.quality_against_time, summary["seconds"], summary["mean"], ranked.measure)
    yield Chart("time", "Quality against time", make, "Both are means over the sets.")


def _verdict(ranked: Standings) -> Iterator[str]:
    """Say what was left out of the ranks, and what the tests find or why there are none."""
    test, (n_algorithms, n_sets) = ranked.test, ranked.ranks.shape
    if left_out := [*map(title_of, ranked.unranked_algorithms), *ranked.unranked_sets]:
        yield f"Left out of the ranks, because results are missing: {in_a_row(left_out)}."
    if test is None:
        yield (
            f"Too few to tell whether the ranks differ by more than chance: Friedman's test takes "
            f"{FEWEST_ALGORITHMS} algorithms on {FEWEST_SETS} sets, and these are {n_algorithms} "
            f"on {n_sets}."
        )
        return
    statistic = f"F = {fixed(test.f, 2)}" if isfinite(test.f) else "all sets agree"
    finding = "differ by more than chance" if test.is_significant else "may differ by chance alone"
    yield (
        f"Friedman's test of {n_algorithms} algorithms on {n_sets} sets, in Iman and Davenport's "
        f"form: {statistic}, p = {p_value(test.p)}. The ranks {finding}."
    ).replace("= <", "<")
    if not test.is_significant:
        yield "So no two algorithms count as told apart, however far apart their ranks."
        return
    ranks = ranked.summary["mean_rank"]
    best, *close = map(title_of, ranks.index[ranks < ranks.min() + test.critical_difference])
    yield (
        f"Nemenyi's critical difference at the {LEVEL} level is "
        f"{fixed(test.critical_difference, 2)} in mean rank. Not clearly behind {best}: "
        f"{in_a_row(close) or 'none'}."
    )
