"""A model's labels for new bags, least certain first, and the reasons for one of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from typing import Self

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.wording import counted, percent
from miml_core.datasets import Bools, Dataset
from miml_core.evaluation import Experiment, result_rows
from miml_core.labelling import (
    Labeller,
    Predictions,
    Promise,
    describe_model,
    describe_quality,
    fixed_by,
    held_back,
    labeller_for,
    predict_new_bags,
    promise,
    release_note,
    unlabelled_part,
)
from miml_core.models import PAPER_MEASURES, describe_rule
from miml_core.views.base import Source, View
from miml_core.views.blocks import Block, Cards, Heading, Table, Text, page_of, sentences
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import Medium, grid, id_tag, picks, row
from miml_core.views.charts import palette
from miml_core.views.requests import PredictRequest
from miml_core.views.tables import quality_table
from miml_core.views.words import describe_parameters

PAGE = 8
_LIKELIEST, _NEIGHBORS, _MOST_LIT, _MOST_ROWS = 4, 4, 3, 10_000


def labeller_of(request: PredictRequest, experiment: Experiment, new: Dataset) -> Labeller:
    """Choose the model, within what the request leaves open."""
    # Making other bags takes too long for a trial, which is only a demonstration.
    given = {"generator": new.generator if request.trial else None}
    given |= {"scaling": request.scaling, "distance": request.distance}
    return labeller_for(experiment, request.algorithm, request.overrides, fixed_by(new, given))


def model_in_words(labeller: Labeller) -> Text:
    return Text(
        sentences(describe_model(labeller), describe_quality(labeller)), "finding", "The model"
    )


@dataclass(frozen=True)
class PredictView(View[PredictRequest]):
    request: PredictRequest
    predictions: Predictions
    promise: Promise | None = None

    @classmethod
    def of(cls, request: PredictRequest, sources: Sequence[Source]) -> Self:
        """Label the second source's bags, or else the unlabelled or held-back ones of the first."""
        if request.trial and sources[1:]:
            raise MIMLError("--trial labels a part of the set itself, and takes no NEW.")
        experiment = sources[0].experiment(request)
        if request.trial:
            experiment, new = held_back(experiment)
        else:
            new = sources[1].data if sources[1:] else unlabelled_part(sources[0].data)
        request.bags_in("show", new)  # A wrong id is refused before the long work.
        predictions = predict_new_bags(labeller_of(request, experiment, new), new)
        return cls(
            request,
            predictions,
            promise(predictions, request.precision) if request.precision else None,
        )

    @property
    def title(self) -> str:
        new, known = self.sets
        return f"Predict: {counted(len(new), 'bag')} labelled from {known.name}"

    @property
    def experiments(self) -> list[Experiment]:
        return [self.predictions.experiment]

    @property
    def sets(self) -> list[Dataset]:
        return [self.predictions.new, self.predictions.experiment.data]

    def parameters(self, experiment: Experiment) -> str:
        return describe_parameters([self.predictions.labeller.entry])

    def facts(self) -> dict[str, str]:
        return super().facts() | ({"Promise": self.promise.sentence} if self.promise else {})

    def rows(self) -> pd.DataFrame:
        return self.predictions.table(self.promise)

    def notes(self) -> list[str]:
        return list(map(str, self.findings()))

    def blocks(self) -> Iterator[Block]:
        yield from self.findings()
        yield self.list_heading()
        yield from self.listing()
        yield self._table()
        for bag in self.shown[:1]:
            yield from self.reasons(bag)
        yield from self.quality()

    def findings(self) -> Iterator[Text]:
        predictions = self.predictions
        yield Text(predictions.caution, "warning")
        yield model_in_words(predictions.labeller)
        yield from self.promise_in_words()
        for note in (release_note(predictions.experiment.data), *predictions.notes):
            yield Text(note, "caution")

    def promise_in_words(self) -> Iterator[Text]:
        predictions, made = self.predictions, self.promise
        if not made or predictions.caution:
            return
        if made.is_made:
            accepted, left = predictions.counts(made)[["accepted", "to review"]].sum()
            counts = f"{counted(accepted, 'label')} accepted, {left:,} to review."
            yield Text(made.sentence, "success", "The promise", counts)
        else:
            yield Text(made.sentence, "info", "The promise")

    def quality(self) -> Iterator[Block]:
        predictions, labeller = self.predictions, self.predictions.labeller
        if labeller.fault:
            return
        by_label = labeller.label_report()[["label", "precision", "recall"]].round(2)
        if self.promise:
            by_label = predictions.counts(self.promise).merge(by_label)
        about = (
            "Precision and recall are measured on labelled bags that the model did not learn from."
        )
        yield Heading("By label", about)
        yield Table(by_label.rename(columns=str.capitalize), "By label", is_cut=True)
        rows = result_rows(labeller.held_out, [labeller.entry])
        yield Table(
            quality_table(rows, PAPER_MEASURES), "Quality on the held-out bags", is_folded=True
        )

    @cached_property
    def _accepted(self) -> Bools:
        return self.promise.accepted if self.promise else np.zeros_like(self.predictions.predicted)

    def parts(self) -> dict[str, tuple[str, Bools]]:
        """List the parts of the bags that can be asked for, each with its title and its mask."""
        predictions, accepted = self.predictions, self._accepted
        is_done = np.asarray(accepted.any(axis=1) & (accepted >= predictions.predicted).all(axis=1))
        parts: dict[str, tuple[str, Bools]] = {"all": ("All bags", np.ones_like(is_done))}
        if self.promise:
            parts |= {"review": ("To review", ~is_done), "accepted": ("Accepted", is_done)}
        if predictions.unusual.any():
            parts["unusual"] = "Unusual", predictions.unusual
        return parts

    @cached_property
    def matching(self) -> list[int]:
        """List the bags that fit the request, least certain first."""
        request, new = self.request, self.predictions.new
        _, is_wanted = self.parts()[request.choice("part", self.parts())]
        bags = self.predictions.matching(request.label_in("label", new), request.search or "")
        return request.bags_in("show", new) or [bag for bag in bags if is_wanted[bag]]

    @cached_property
    def _listed(self) -> list[int]:
        size = len(self.matching) if self.request.show else PAGE
        return self.matching[page_of(self.request.page, len(self.matching), size)]

    @property
    def shown(self) -> list[int]:
        """List the bags in view, of which the first is open."""
        return [*self.request.bags_in("bag", self.predictions.new), *self._listed]

    @cached_property
    def _medium(self) -> Medium:
        experiment = self.predictions.experiment
        medium = medium_of(self.predictions.new, experiment.workspace, thumbnails.SMALL)
        medium.backdrop = experiment.data
        return medium

    def list_heading(self) -> Heading:
        request = self.request
        filters = [
            request.part and self.parts()[request.choice("part", self.parts())][0],
            request.label,
            request.search,
        ]
        only = ", ".join(filter(None, filters))
        return Heading(
            f"{counted(len(self.matching), 'bag')}, least certain first",
            sentences(
                only and f"Only: {only}.",
                "Certainty is the chance that the most doubtful of a bag's answers is right.",
            ),
        )

    def listing(self) -> Iterator[Block]:
        if not self._listed:
            yield Text("No bag fits these choices.", "info")
        for bag in self._listed:
            yield Cards(
                "predictions",
                partial(self._row, bag),
                place=f"Bag {self.predictions.new.bag_ids[bag]}",
                more=partial(self.reasons, bag),
                invitation="Why?",
            )

    def _table(self) -> Table:
        bags = self.matching[:_MOST_ROWS]
        ids = [self.predictions.new.bag_ids[bag] for bag in bags]
        rows = self.rows().set_index("bag", drop=False).loc[ids]
        rows = rows.filter(["bag", "labels", "accepted"]).assign(
            certainty=rows["certainty"].map(percent), unusual=np.where(rows["unusual"], "yes", "")
        )
        return Table(rows.rename(columns=str.capitalize), "Answers", is_folded=True, is_cut=True)

    def _row(self, bag: int) -> str:
        new, predicted = self.predictions.new, self.predictions.predicted[bag]
        truth = new.labels[bag] if new.labelled[bag] else None
        chips = self._medium.chips(predicted, truth)
        for title, labels in (
            ("accepted", self._accepted[bag]),
            ("missed", new.labels[bag] > predicted),
        ):
            if labels.any():
                names = escape(", ".join(np.compress(labels, new.shown_labels)[:4]))
                chips += f"<small>{title}: {names}</small>"
        flag = '<small class="note">⚠ unusual</small>' if self.predictions.unusual[bag] else ""
        return (
            f'<button class="prediction{" selected" if bag == self.shown[0] else ""}" '
            f'{picks({"row": new.bag_ids[bag]})}><span class="card">{self._medium.face(bag)}</span>'
            f'<span class="stack">{id_tag(new.bag_ids[bag])}{chips}</span><span class="stack">'
            f"<b>{percent(self.predictions.certainty[bag])}</b>{flag}</span></button>"
        )

    def reasons(self, bag: int) -> Iterator[Block]:
        """Yield a bag's probabilities, the instances that speak for them, and its neighbors."""
        predictions, medium = self.predictions, self._medium
        data, chances, predicted = (
            predictions.experiment.data,
            predictions.probabilities[bag],
            predictions.predicted[bag],
        )
        labels = np.argsort(-chances, kind="stable")[
            : max(_LIKELIEST, predicted.sum() + 1)
        ].tolist()
        names = {label: escape(data.shown_labels[label]) for label in labels}
        bars = "".join(
            f'<tr><th>{names[label]}</th><td class="figure">'
            f'{percent(chances[label])}</td><td class="track"><i '
            f'style="left:0;width:{chances[label]:.0%};--label:{palette.color(label)}"></i></td>'
            f"<td>{'<b>predicted</b>' if predicted[label] else ''}</td></tr>"
            for label in labels
        )

        def lit() -> str:
            scores = predictions.instance_scores(bag)
            strengths = ((scores - scores.min()) / (np.ptp(scores) or 1.0)) ** 3
            panels = (
                f'<div class="stack"><h4>Instances that speak for {names[label]}</h4>'
                + medium.scored(bag, scores[:, label], strengths[:, label], palette.color(label))
                + "</div>"
                for label in labels[: min(_MOST_LIT, max(1, predicted.sum()))]
            )
            return f'<div class="scored small">{grid(panels, medium.card_width + 60)}</div>'

        def nearest() -> str:
            known = medium_of(data, medium.workspace, thumbnails.SMALL)
            cards = (
                known.card(other, f"{gap:.3g}")
                for other, gap in predictions.neighbors(bag)[:_NEIGHBORS]
            )
            return f"<h4>Its nearest training bags</h4>{row(cards, _NEIGHBORS)}"

        name = f"Bag {predictions.new.bag_ids[bag]}"
        role = (
            "help to decide its labels" if predictions.neighbors_vote else "are only for comparison"
        )
        yield Heading(name)
        yield Cards(
            "probabilities",
            lambda: f'<table class="answer chances">{bars}</table>',
            place=f"{name}, probabilities",
        )
        yield Cards("lit", lit, describe_rule(predictions.labeller.entry.estimator), f"{name}, lit")
        yield Cards(
            "nearest", nearest, f"They {role}. The number is the distance.", f"{name}, nearest"
        )
