"""The check that a promise rests on once a person has labelled, one answer at a time."""

import secrets
import time
from typing import Any

import streamlit as st

from miml_core.labelling import (
    Check,
    Predictions,
    Promise,
    as_decision,
    checkable_precision,
    claims_to_check,
    is_hopeless,
    latest_check,
)
from miml_core.reporting import counted
from pages.ui import decisions, display, markup, sidebar
from pages.ui.media import medium_of
from pages.ui.media.medium import id_tag
from pages.ui.text import plain

_CHECK = "check"
_WORTH_ANOTHER = 1.1
# A quicker verdict is the echo of the last one, such as a double click.
SHORTEST_LOOK_SECONDS = 0.6


def latest(source: str) -> Check | None:
    return latest_check(decisions.made(), sidebar.dataset(decided=False).named_labels, source)


def show(found: Predictions, made: Promise, check: Check | None, source: str) -> None:
    """While a question is open the page ends with it, so that the model's figures sway nobody."""
    asked = check.question if check else None
    bag = found.new.find(asked[0]) if asked else None
    if made.is_made or not check or bag is None or is_hopeless(check, made.precision):
        with st.container(horizontal=True, vertical_alignment="center"):
            _start_button(found, made, check, source, "secondary" if made.is_made else "primary")
            _undo_button(check)
        return
    with st.container(border=True):
        picture, question = st.columns([2, 3], gap="large")
        with picture:
            face = medium_of(found.new, found.experiment.workspace).whole(bag)
            markup.show(
                f'<div class="card checked">{face}{id_tag(found.new.bag_ids[bag])}</div>', "checked"
            )
        with question:
            _question(found, made, check)
            if check.verdicts:
                _start_button(found, made, check, source, "tertiary")
    raise display.EndOfPage


def _question(found: Predictions, made: Promise, check: Check) -> None:
    assert check.question is not None
    bag_id, label = check.question
    shown = st.session_state.setdefault("_check_shown", {})
    since = shown.setdefault((check.id, len(check.verdicts)), time.monotonic())

    def judge(is_right: bool) -> None:
        if time.monotonic() - since >= SHORTEST_LOOK_SECONDS:
            decisions.add({"verdict": [check.id, bag_id, label, is_right]}, _CHECK)

    display.section(
        f"Is “{plain(found.experiment.data.shown_labels[label])}” a label of this bag?",
        "It is drawn at random from the answers that are to be accepted.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        for title, key, is_right in (("Yes", "Y", True), ("No", "N", False)):
            # A key for each question, so that a second click cannot answer the next one.
            st.button(
                title,
                f"verdict-{key}-{check.id}-{len(check.verdicts)}",
                on_click=judge,
                args=(is_right,),
                shortcut=key,
                type="primary",
            )
        _undo_button(check)
    share = min(1.0, max(0.0, check.evidence(made.precision)))
    left = check.right_answers_needed(made.precision)
    st.progress(
        share, f"{counted(left, 'more answer')} to go if the model is right on all of them."
    )


def _start_button(
    found: Predictions, made: Promise, check: Check | None, source: str, look: Any
) -> None:
    number = 1 if check is None else check.number + bool(check.verdicts)
    claims = claims_to_check(found, made.precision, number)
    if made.is_made and len(claims) <= _WORTH_ANOTHER * made.accepted.sum():
        return
    if not claims:
        best = checkable_precision(found, number)
        advice = f"Ask for {best:.0%} or less, or label" if best else "Label"
        st.markdown(
            f"No answer of this model is sure enough to be worth a check. {advice} more bags."
        )
        return

    def start() -> None:
        names, seed = found.experiment.data.label_names, secrets.randbits(32)
        decisions.add(as_decision(claims, names, source, seed), _CHECK)

    st.button(
        f"Check a {'new ' * bool(check)}sample of the {counted(len(claims), 'surest answer')}",
        f"start-check-{check and check.id}",
        on_click=start,
        type=look,
        icon=":material/fact_check:",
    )


def _undo_button(check: Check | None) -> None:
    last = decisions.last_on(_CHECK)
    if check and last and last.get("verdict", [last["id"]])[0] == check.id:
        look: dict[str, Any] = {"icon": ":material/undo:", "shortcut": "U"}
        st.button("Undo", f"undo-{last['id']}", on_click=decisions.undo, args=(last,), **look)
