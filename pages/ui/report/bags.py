"""Neighbors and predictions as saved views, from the pages' own cards."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
import pandas as pd

from miml_core.explain import SideBySide, find_cases, whole_agreement
from miml_core.labelling import Predictions, Promise, describe_model, describe_quality
from miml_core.reporting import (
    AGREEMENT,
    agreement_scope,
    agreement_verdict,
    counted,
    describe_parameters,
    instances_in_words,
    percent,
)
from pages.ui.media import medium_of, thumbnails
from pages.ui.neighbors import detail, gallery, match
from pages.ui.predict import answers, trust
from pages.ui.report import blocks
from pages.ui.report.blocks import Block, SavedView, heading, placed, sentences, table

_PREDICTIONS_SHOWN, _MOST_ROWS = 12, 10_000


def of_neighbors(view: SideBySide, bags: Sequence[int], off: Sequence[int] = ()) -> SavedView:
    """Without `bags`, a fair sample of the test bags. A single bag has more of its matches."""
    lead = "" if bags else "These test bags are a fair sample."
    bags = bags or find_cases(view)[: gallery.PAGE].tolist()
    medium = medium_of(view.data, view.experiment.workspace)
    parts = _agreement(view) if len(bags) > 1 else []
    parts += [
        sentences(
            lead, f"The models are those of fold {view.fold + 1}.", gallery.about_cards(medium)
        ),
        Block(html=gallery.head(view)),
    ]
    for bag in bags:
        place = f"Query {view.data.bag_ids[bag]}"
        opened = detail.Opened.of(view, bag, list(off))
        row = gallery.case(view, gallery.case_parts(view, medium, bag, view.is_test(bag)))
        more = "".join(_opened(opened, place, None if len(bags) == 1 else gallery.SHOWN))
        parts.append({"html": placed(row, place), "more": more, "invitation": "Matches and votes"})
    entries = [side.entry for side in view.sides.values()]
    facts = blocks.experiment_facts(view.experiment, describe_parameters(entries))
    return blocks.saved_view(f"Neighbors in {view.data.name}", parts, facts, [view.data])


def _agreement(view: SideBySide) -> list[Block]:
    found = whole_agreement(view)
    by_side = {side: found.of_side(side) for side in view.sides}
    figures = pd.DataFrame(
        {"Distance": side} | {title: form(own[name]) for name, (title, form) in AGREEMENT.items()}
        for side, own in by_side.items()
    )
    shared = f"The two sides share {percent(found.shared)} of the references."
    return [
        sentences(agreement_verdict(found), look="finding", place="The verdict"),
        table(figures, "All test bags"),
        sentences(
            f"Over {agreement_scope(found)}.",
            shared * (len(view.sides) > 1),
            place="Shared references",
        ),
    ]


def _opened(opened: detail.Opened, place: str, most_matches: int | None) -> Iterator[str]:
    view, ids = opened.view, opened.view.data.bag_ids
    medium = medium_of(view.data, view.experiment.workspace, thumbnails.SMALL)
    without = f"Here it is without {instances_in_words(opened.off)}." * bool(opened.off)
    yield sentences(without, detail.NO_TEST * (not view.is_test(opened.bag)), look="finding")[
        "html"
    ]
    yield placed(detail.answers(opened, medium), f"{place}, labels")
    yield heading("Why this neighbor?")["html"]
    for side, found in opened.now.items():
        references = found.neighbors.dropna(subset="reference_rank").iloc[:most_matches]
        for number, neighbor in enumerate(references.itertuples()):
            pair, matching, rule, sum_ = opened.match_with(side, neighbor)
            name = f"{side}: #{ids[neighbor.bag]}, {'; '.join(detail.roles(neighbor))}"
            is_open = not number and side == list(view.sides)[-1]
            yield (
                f'<details data-neighbor="{escape(ids[neighbor.bag])}" data-of="{escape(side)}"'
                f"{' open' * is_open}><summary>{escape(name)}</summary>"
                + match.html(view.sides[side], pair, matching)
                + sentences(rule)["html"]
                + placed(f"<pre>{escape(sum_)}</pre>", f"{place}, {name}")
                + "</details>"
            )
    cards = (
        placed(detail.neighbor_cards(opened, medium, side), f"{place}, neighbors, {side}")
        for side in view.sides
    )
    yield f'{heading("References and citers")["html"]}<div class="abreast">{"".join(cards)}</div>'
    for side in view.sides:
        title, rule, votes = opened.votes(side)
        yield heading(title)["html"] + sentences(rule)["html"] + placed(votes, f"{place}, {title}")


def of_predictions(found: Predictions, made: Promise | None, bags: Sequence[int]) -> SavedView:
    """Without `bags`, the least certain ones are drawn."""
    labeller, experiment, new = found.labeller, found.experiment, found.new
    medium, accepted = answers.medium_for(found), answers.accepted_of(found, made)
    parts = [
        sentences(found.caution, look="remark"),
        sentences(
            describe_model(labeller), describe_quality(labeller), look="finding", place="The model"
        ),
        sentences(*trust.promise_in_words(found, made), look="remark", place="The promise"),
        sentences(*found.notes),
        heading("Some of the bags" if bags else "The least certain bags"),
        sentences(answers.ABOUT_CERTAINTY),
    ]
    for bag in bags or found.order[:_PREDICTIONS_SHOWN]:
        place = f"Bag {new.bag_ids[bag]}"
        more = "".join(
            placed(html, f"{place}, {key}") + sentences(caption)["html"]
            for key, (html, caption) in answers.reasons(found, medium, bag).items()
        )
        row = placed(answers.list_row(found, medium, bag, accepted[bag]), place)
        parts.append({"html": row, "more": more, "invitation": "Why?"})
    if not labeller.fault:
        by_label = table(trust.label_table(found, made), "By label")
        parts += [heading("By label"), sentences(trust.ABOUT_LABELS), by_label]
    rows = (
        found.table(made)
        .iloc[:_MOST_ROWS]
        .filter(["bag", "labels", "accepted", "certainty", "unusual"])
    )
    rows = rows.assign(
        certainty=rows["certainty"].map(percent), unusual=np.where(rows["unusual"], "yes", "")
    )
    title = (
        f"All {counted(len(new), 'bag')}"
        if len(rows) == len(new)
        else f"The {len(rows):,} least certain of {len(new):,} bags"
    )
    parts.append(
        blocks.folded(f"{title} as a table", table(rows.rename(columns=str.capitalize), "Answers"))
    )
    facts = blocks.experiment_facts(experiment, describe_parameters([labeller.entry]))
    facts |= blocks.data_facts(new, "New bags")
    title = f"Predict: {counted(len(new), 'bag')} labelled from {experiment.data.name}"
    return blocks.saved_view(title, parts, facts, [new, experiment.data])
