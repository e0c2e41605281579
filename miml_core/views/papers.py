"""The papers' claims, their verdicts here, and the published figures beside ours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import pandas as pd

from miml_core._runtime.errors import require_choice
from miml_core._runtime.parallel import Workers
from miml_core._runtime.progress import steps
from miml_core.datasets import Dataset
from miml_core.papers import HOLDS, PENDING, SECTIONS, Reproducer, Section
from miml_core.views.base import Source, View
from miml_core.views.blocks import Block, Chart, Heading, Table, Text, sentences
from miml_core.views.charts import papers as charts
from miml_core.views.charts.sweep import curves
from miml_core.views.requests import PapersRequest


def sections_of(request: PapersRequest) -> list[Section]:
    for key in request.only:
        require_choice("section", key, SECTIONS)
    return [SECTIONS[key] for key in request.only or SECTIONS]


def sets_needed(request: PapersRequest) -> list[str]:
    return list(dict.fromkeys(name for each in sections_of(request) for name in each.datasets))


@dataclass(frozen=True)
class PapersView(View[PapersRequest]):
    request: PapersRequest
    reproducer: Reproducer
    title = "The papers' results beside ours"
    experiments = ()

    @classmethod
    def of(cls, request: PapersRequest, sources: Sequence[Source]) -> Self:
        sets = zip(sets_needed(request), (source.data for source in sources), strict=True)
        return cls(request, Reproducer(dict(sets), sources[0].workspace))

    def run(self, workers: int | Workers) -> str:
        runs = [run for section in sections_of(self.request) for run in section.runs]
        for run in steps(runs, "Running the papers' experiments"):
            self.reproducer.compute(run)
        return ""

    @property
    def sets(self) -> list[Dataset]:
        return list(self.reproducer.datasets.values())

    def rows(self) -> pd.DataFrame:
        return pd.concat(
            section.finding(self.reproducer).table.assign(Result=section.title)
            for section in sections_of(self.request)
        )

    def blocks(self) -> Iterator[Block]:
        for section in sections_of(self.request):
            finding = section.finding(self.reproducer)
            verdict, reason = finding.verdict, finding.reason
            if not section.is_done(self.reproducer):
                verdict = PENDING
                reason = sentences(finding.so_far, "Some of the runs that decide it are to come.")
            yield Heading(section.title, f"From {section.paper}.")
            yield Text(section.claim, "finding", lead="The paper's claim:")
            yield Text(reason, "success" if verdict == HOLDS else "info", lead=f"{verdict}.")
            if finding.pairs:
                yield Chart(
                    "beside",
                    "The published figures against ours",
                    partial(charts.beside, finding.pairs),
                    "A line reaches one deviation over the folds to each side, where there is one.",
                )
            for run in section.runs:
                if run.sweeps and verdict != PENDING:
                    sweep = self.reproducer.sweep(run)
                    make = partial(curves, sweep, sweep.so_far()[1])
                    yield Chart("curves", "Figure 1, computed here", make, "Lower is better.")
            yield Table(finding.table, section.title, sentences(*section.notes), is_checked=False)
            if finding.context:
                sentence, table = finding.context
                yield Text(sentence, "finding")
                yield Table(table, "The same under other conditions")
