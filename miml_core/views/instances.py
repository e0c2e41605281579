"""Which instance earned which label: in one bag, and across the set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Self

import pandas as pd

from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import fixed, percent
from miml_core.evaluation import Entry, Experiment, make_entry
from miml_core.explain import InstanceAnalysis, analyze_instances, answer_for
from miml_core.models import describe_rule, title_of
from miml_core.views.base import Source, View
from miml_core.views.blocks import Block, Cards, Heading, Table, Text, sentences
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import Medium, grid, id_tag, picks
from miml_core.views.charts import palette
from miml_core.views.requests import InstancesRequest
from miml_core.views.what_if import UNDONE, WhatIf
from miml_core.views.words import describe_parameters

_TOP, _TOP_LISTED, _MOST_LABELS_OF_A_BAG = 24, 3, 8


@dataclass(frozen=True)
class InstancesView(View[InstancesRequest]):
    request: InstancesRequest
    experiment: Experiment
    entry: Entry
    analysis: InstanceAnalysis

    @classmethod
    def of(cls, request: InstancesRequest, sources: Sequence[Source]) -> Self:
        experiment = sources[0].experiment(request)
        entry = make_entry(experiment, request.algorithm, request.overrides)
        request.bags_in("bag", experiment.data)  # A wrong id is refused before the long work.
        return cls(request, experiment, entry, analyze_instances(experiment, entry))

    @property
    def title(self) -> str:
        return f"Instances of {self.experiment.data.name}, scored by {title_of(self.entry.name)}"

    def parameters(self, experiment: Experiment) -> str:
        return describe_parameters([self.entry])

    @cached_property
    def _medium(self) -> Medium:
        return medium_of(self.experiment.data, self.experiment.workspace)

    @property
    def _label(self) -> int:
        return self.request.label_in("label", self.experiment.data) or 0

    @cached_property
    def bag(self) -> int:
        """Give the bag that is asked for, or else that of the label's top instance."""
        named = self.request.bags_in("bag", self.experiment.data)
        return named[0] if named else self.analysis.top(self._label, 1)[0][0]

    @cached_property
    def what_if(self) -> WhatIf:
        experiment, entry = self.experiment, self.entry
        return WhatIf(
            self.request,
            self._medium,
            self.bag,
            lambda: {title_of(entry.name): answer_for(experiment, entry, self.bag)},
            key_of(experiment.key, entry.name, entry.key),
        )

    def rows(self) -> pd.DataFrame:
        table = self.analysis.table()
        return (
            table[table["bag"] == self.experiment.data.bag_ids[self.bag]]
            if self.request.bag
            else table
        )

    def notes(self) -> list[str]:
        return self.what_if.notes()

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"Bag {self.experiment.data.bag_ids[self.bag]}")
        yield self.scored_bag()
        yield self.what_if.switches()
        yield from self.answers()
        yield from self.across_the_set()

    def answers(self) -> Iterator[Block]:
        yield from self.what_if.findings()
        if self.what_if.off:
            yield Text(self.what_if.in_words(self.what_if.predicted()), "finding", "What if")

    def _passage(self, bag: int, instance: int) -> dict[str, str]:
        quote = self.experiment.data.media.quote(bag, instance)
        return {} if quote is None else {"Passage": quote}

    def scored_bag(self) -> Cards:
        analysis, data, bag = self.analysis, self.experiment.data, self.bag
        count = min(_MOST_LABELS_OF_A_BAG, max(3, data.labels[bag].sum() + 1))  # and a false one
        labels, scores = analysis.telling_labels(bag, count), analysis.by_bag[bag]
        fitted = (
            "never saw this bag"
            if analysis.tested[bag]
            else "was fitted to this bag, which no fold tests"
        )
        rule = f"{describe_rule(self.entry.estimator)} The model {fitted}."

        def panel(label: int) -> str:
            truth = "true label" if data.labels[bag, label] else "not a label of this bag"
            lit = self._medium.scored(
                bag, scores[:, label], analysis.strengths(bag, label), palette.color(label)
            )
            title = f"{escape(data.shown_labels[label])} <small>{truth}</small>"
            return f'<div class="stack"><h4>{title}</h4>{lit}</div>'

        def listed() -> Table:
            titles = [
                sentences(data.shown_labels[label], "(true)" if data.labels[bag, label] else "")
                for label in labels
            ]
            rows = (
                {"Instance": instance + 1}
                | dict(zip(titles, map(fixed, row), strict=True))
                | self._passage(bag, instance)
                for instance, row in enumerate(scores[:, labels])
            )
            return Table(pd.DataFrame(rows), "Scores", rule)

        width = self._medium.card_width + 110
        return Cards(
            "scored-bag",
            lambda: f'<div class="scored">{grid(map(panel, labels), width)}</div>',
            f"The more an instance speaks for the label, the more it is lit. {rule}",
            f"Bag {data.bag_ids[bag]}, scores",
            listed,
        )

    def across_the_set(self) -> Iterator[Block]:
        analysis, data, medium, label = (
            self.analysis,
            self.experiment.data,
            self._medium,
            self._label,
        )

        def card(bag: int, instance: int, score: float) -> str:
            known = data.instance_truth(bag)
            is_right = data.labels[bag, label] if known is None else known[instance, label]
            mark = '<b class="right">✓</b>' if is_right else '<b class="wrong">✗</b>'
            if is_right and known is None and data.instance_labels is not None:
                mark = ""
            caption = f"{mark}<b>{fixed(score, 2, signed=True)}</b>{id_tag(data.bag_ids[bag])}"
            action = picks({"scored": data.bag_ids[bag]} | UNDONE, scroll_to_top=True)
            return medium.instance_card(bag, instance, caption, action)

        def listed() -> Table:
            rows = (
                {
                    "Label": name,
                    "Bag": data.bag_ids[bag],
                    "Instance": instance + 1,
                    "Score": fixed(score),
                }
                | self._passage(bag, instance)
                for number, name in enumerate(data.shown_labels)
                if number == label or not self.request.label
                for bag, instance, score in analysis.top(number, _TOP_LISTED)
            )
            return Table(pd.DataFrame(rows), "The top instances")

        whose = "the instance's bag" if data.instance_labels is None else "the instance"
        yield Heading("The top instances")
        yield Cards(
            "top-instances",
            lambda: grid(
                (card(*top) for top in analysis.top(label, _TOP)), max(105, medium.card_width)
            ),
            f"For {data.shown_labels[label]}: at most one from each bag, with its score. "
            f"A tick says that {whose} has the label. Click one to see its bag. {medium.legend}",
            "The top instances",
            listed,
        )
        if shares := analysis.against_chance():
            yield Heading("Is it the right instance?")
            yield Text(
                f"A true label's top instance carries it {percent(shares[0])} of the time, against "
                f"{percent(shares[1])} by chance. No model saw the instances' labels.",
                "finding",
                "The right instance",
            )
