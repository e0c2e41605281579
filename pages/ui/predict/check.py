"""The check that a promise rests on once a person has labelled, one answer at a time."""

import secrets
import time
from dataclasses import dataclass, field

import streamlit as st

from miml_core._runtime.wording import counted
from miml_core.labelling import (
    Check,
    Predictions,
    Promise,
    as_decision,
    claims_to_check,
    is_hopeless,
    latest_check,
)
from miml_core.views.cards import medium_of
from miml_core.views.cards.medium import id_tag
from pages.ui import controls, decisions, display, markup, selection, session
from pages.ui.text import plain

_CHECK = "check"
_WORTH_ANOTHER = 1.1
# A quicker verdict is the echo of the last one, such as a double click.
SHORTEST_LOOK_SECONDS = 0.6


@dataclass
class _Questions:
    """When each question was first drawn, by its check and its number."""

    first_shown: dict[tuple[str, int], float] = field(default_factory=dict)


def latest(source: str) -> Check | None:
    """Give the last check of the answers for these new bags."""
    return latest_check(decisions.made(), selection.dataset(decided=False).named_labels, source)


def show(predictions: Predictions, promise: Promise, check: Check | None, source: str) -> None:
    """Draw the check. The page ends with an open question, so that no figures sway the answer."""
    asked = check.question if check else None
    bag = predictions.new.find(asked[0]) if asked else None
    if promise.is_made or not check or bag is None or is_hopeless(check, promise.precision):
        with st.container(horizontal=True, vertical_alignment="center"):
            _start_button(
                predictions, promise, check, source, "secondary" if promise.is_made else "primary"
            )
            _undo_button(check)
        return
    with st.container(border=True):
        picture, question = st.columns([2, 3], gap="medium")
        with picture:
            face = medium_of(predictions.new, predictions.experiment.workspace).whole(bag)
            markup.show(
                f'<div class="card checked">{face}{id_tag(predictions.new.bag_ids[bag])}</div>',
                "checked",
            )
        with question:
            _question(predictions, promise, check)
            if check.verdicts:
                _start_button(predictions, promise, check, source, "tertiary")
    raise display.EndOfPage


def _question(predictions: Predictions, promise: Promise, check: Check) -> None:
    assert check.question is not None
    bag_id, label = check.question
    shown = session.panel(_Questions).first_shown
    since = shown.setdefault((check.id, len(check.verdicts)), time.monotonic())

    def judge(is_right: bool) -> None:
        if time.monotonic() - since >= SHORTEST_LOOK_SECONDS:
            decisions.add({"verdict": [check.id, bag_id, label, is_right]}, _CHECK)

    display.section(
        f"Is “{plain(predictions.experiment.data.shown_labels[label])}” a label of this bag?",
        "It is drawn at random from the answers that are to be accepted.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        for title, key, is_right in (("Yes", "Y", True), ("No", "N", False)):
            # A key for each question, so that a second click cannot answer the next one.
            name = f"verdict-{key}-{check.id}-{len(check.verdicts)}"
            controls.button(title, judge, is_right, key=name, shortcut=key, type="primary")
        _undo_button(check)
    share = min(1.0, max(0.0, check.evidence(promise.precision)))
    left = check.right_answers_needed(promise.precision)
    st.progress(
        share, f"{counted(left, 'more answer')} to go if the model is right on all of them."
    )


def _start_button(
    predictions: Predictions, promise: Promise, check: Check | None, source: str, look: str
) -> None:
    number = 1 if check is None else check.number + bool(check.verdicts)
    claims = claims_to_check(predictions, promise.precision, number)
    if promise.is_made and len(claims) <= _WORTH_ANOTHER * promise.accepted.sum():
        return
    if not claims:
        st.markdown(
            "No answer of this model is sure enough to be worth a check. Ask for a lower "
            "precision, or label more bags."
        )
        return

    def start() -> None:
        names, seed = predictions.experiment.data.label_names, secrets.randbits(32)
        decisions.add(as_decision(claims, names, source, seed), _CHECK)
        session.current().arrivals += 1

    sample = "new sample" if check else "sample"
    label = f"Check a {sample} of the {counted(len(claims), 'surest answer')}"
    controls.button(
        label, start, key=f"start-check-{check and check.id}", type=look, icon="fact_check"
    )


def _undo_button(check: Check | None) -> None:
    last = decisions.last_on(_CHECK)
    if check and last and last.get("verdict", [last["id"]])[0] == check.id:
        controls.button(
            "Undo", decisions.undo, last, key=f"undo-{last['id']}", icon="undo", shortcut="U"
        )
