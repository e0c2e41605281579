"""Doubtful labels: the bags that the others contradict, and near-duplicates that disagree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import pandas as pd

from miml_core._runtime.wording import fixed
from miml_core.evaluation import Entry, Experiment, make_entry
from miml_core.labelling import Audit, audit, testing_every_bag
from miml_core.views.base import Source, View
from miml_core.views.blocks import Block, Heading, Table, Text
from miml_core.views.requests import AuditRequest
from miml_core.views.words import describe_parameters


def planned(request: AuditRequest, experiment: Experiment) -> tuple[Experiment, Entry]:
    experiment = testing_every_bag(experiment)
    return experiment, make_entry(experiment, request.algorithm, request.overrides)


@dataclass(frozen=True)
class AuditView(View[AuditRequest]):
    request: AuditRequest
    experiment: Experiment
    entry: Entry
    audit: Audit

    @classmethod
    def of(cls, request: AuditRequest, sources: Sequence[Source]) -> Self:
        experiment, entry = planned(request, sources[0].experiment(request))
        return cls(request, experiment, entry, audit(experiment, entry))

    @property
    def title(self) -> str:
        return f"Doubtful labels in {self.experiment.data.name}"

    def parameters(self, experiment: Experiment) -> str:
        return f"Method: {self.audit.method}. {describe_parameters([self.entry])}"

    def rows(self) -> pd.DataFrame:
        return self.audit.table()

    def notes(self) -> list[str]:
        return [self.audit.caution]

    def blocks(self) -> Iterator[Block]:
        data, rows = self.audit.data, self.rows().drop(columns="duplicates")
        yield Text(self.audit.caution, "warning")
        if not self.audit.caution:
            rows = rows[rows["given"] != rows["suggested"]]
            rows = rows.assign(doubt=rows["doubt"].map(partial(fixed, digits=2)))
            yield Heading(
                f"Bags whose labels the others contradict ({len(rows):,}), likeliest first"
            )
            yield Table(rows.rename(columns=str.capitalize), "Doubtful labels", is_cut=True)
            yield Text("There are none." if rows.empty else "")
        pairs = [
            [cell for bag in bags for cell in (data.bag_ids[bag], "; ".join(data.labels_of(bag)))]
            for *bags, _ in self.audit.duplicates
        ]
        if pairs:
            table = pd.DataFrame(pairs, columns=["Bag", "Labels", "Other bag", "Its labels"])
            yield Heading("Near-duplicates whose labels differ")
            yield Table(table, "Near-duplicates", is_cut=True)
        else:
            yield Text("No near-duplicates have different labels.", "finding")
