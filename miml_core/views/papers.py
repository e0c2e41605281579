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
from miml_core.papers import HOLDS, SECTIONS, Reproducer, Section
from miml_core.views.base import Source, View
from miml_core.views.blocks import Block, Chart, Heading, Table, Text, sentences
from miml_core.views.charts import papers as charts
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
        return pd.concat(section.points(self.reproducer) for section in sections_of(self.request))

    def blocks(self) -> Iterator[Block]:
        for section in sections_of(self.request):
            judgement = section.judgement(self.reproducer)
            yield Heading(section.title)
            yield Text(section.claim, "finding", lead="The paper's claim:")
            yield Text(
                judgement.reason,
                "success" if judgement.verdict == HOLDS else "info",
                lead=f"{judgement.verdict}.",
            )
            yield Chart(
                "beside",
                "The published figures against ours",
                partial(charts.beside, section.points(self.reproducer)),
                "A line reaches one deviation over the folds to each side, where there is one.",
            )
            notes = sentences(f"Published figures: {section.paper}.", *section.notes)
            yield Table(section.table(self.reproducer), section.title, notes, is_checked=False)
            if section.context:
                sentence, table = section.context(self.reproducer)
                yield Text(sentence, "finding")
                yield Table(table, "The same under other conditions")
