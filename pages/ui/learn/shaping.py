"""Step five: shaping the space by hand, and then watching the learner do it."""

from typing import Any

import numpy as np
import streamlit as st

from miml_core._runtime.wording import as_printed, fixed
from miml_core.datasets import Floats
from miml_core.teaching import LEARNING_ROUNDS, USUAL_NOISE, Contest, by_hand, contest
from miml_core.views.charts import palette
from pages.ui import address, controls
from pages.ui.learn import stage
from pages.ui.learn.stage import GLYPHS, Stage, readout

_CORNERS = np.array([[-11.0, -6.6], [11.0, 5.9]])
_RING, _MOST_STRETCH = 4.6, 32.0
_TRACK = np.array([[3.6, -5.7], [9.2, -5.7]])
_NOISE: dict[str, Any] = {"default": USUAL_NOISE, "low": 0.5, "high": 6.0}
_TURNS = {"you": "Your turn", "learner": "The learner's turn"}


def show() -> None:
    st.markdown(
        "Here the labels lie in stripes, and noise along the stripes misleads the neighbors. A "
        "**metric** turns and stretches the space so that it does not. Can you beat the learner?"
    )
    with stage.controls_row():
        turn = controls.segments("Whose turn", "toy_turn", _TURNS, label_visibility="collapsed")
        if turn == "learner":
            controls.slider("Iteration", "toy_round", LEARNING_ROUNDS, 0, LEARNING_ROUNDS)
        controls.slider("Noise", "toy_noise", **_NOISE, step=0.5)
        stage.start_over("toy_angle", "toy_stretch", "toy_noise", "toy_round")
    if turn == "you":
        stage.show(_by_hand, "Drag Turn around the ring, and Stretch along its track.")
    else:
        stage.show(_by_learner, "Slide through the iterations to see each one.")
    st.caption(
        "The score is step 6's average precision. You have two advantages: the learner sees only "
        "each bag's labels, not these colors, and "
        "it never sees the test score. Step 7 shows what such peeking does."
    )


def _contest() -> Contest:
    return contest(controls.number("toy_noise", **_NOISE))


def _own() -> tuple[int, float]:
    return (
        controls.number("toy_angle", 0, -180, 180),
        controls.number("toy_stretch", 1.0, 1.0, _MOST_STRETCH),
    )


def _plane(mapping: Floats, start: Floats | None = None) -> Stage:
    data, plane = _contest().training, Stage(_CORNERS, "The training instances, by their labels")
    labels = np.concatenate(data.instance_labels or []).argmax(axis=1).tolist()
    for point, label in zip(np.concatenate(data.bags), labels, strict=True):
        before = None if start is None else point @ start
        plane.add(plane.mark(point @ mapping, 4.5, palette.color(label), label, before))
    return plane


def _by_hand() -> tuple[Stage, str]:
    angle, stretch = _own()
    plane, around = _plane(by_hand(angle, stretch)), np.linspace(0, 2 * np.pi, 60)
    plane.add(plane.line(_RING * np.c_[np.cos(around), np.sin(around)], "rail"))
    plane.add(plane.line(_TRACK, "rail"))

    def turn(place: Floats) -> dict[str, int]:
        return {"toy_angle": round(np.degrees(np.arctan2(place[1], place[0])))}

    def pull(place: Floats) -> dict[str, float]:
        return {"toy_stretch": round(_MOST_STRETCH ** np.interp(place[0], _TRACK[:, 0], [0, 1]), 1)}

    at = _RING * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    plane.handle("Turn", at, plane.pill(at, "Turn", palette.ACCENT), turn, free="", step=0.4)
    at = _TRACK[0] + (_TRACK[1] - _TRACK[0]) * np.log(stretch) / np.log(_MOST_STRETCH)
    plane.handle("Stretch", at, plane.pill(at, "Stretch", palette.ACCENT), pull, free="", step=0.4)
    return plane, _scores(LEARNING_ROUNDS)


def _by_learner() -> tuple[Stage, str]:
    learned = _contest().learned
    number = controls.number("toy_round", LEARNING_ROUNDS, 0, LEARNING_ROUNDS)
    before = max(0, number - 1) if address.text("toy_round") else 0
    return _plane(learned[number], learned[before]), _scores(number)


def _scores(number: int) -> str:
    found, (angle, stretch) = _contest(), _own()
    plain, own, learned = map(
        found.score, (np.eye(2), by_hand(angle, stretch), found.learned[number])
    )
    rows = (
        ("Euclidean", fixed(plain), "the space as it comes"),
        ("You", fixed(own), f"turned by {angle}°, with a stretch of {stretch:g}"),
        ("The learner", fixed(learned), f"at iteration {number} of {LEARNING_ROUNDS}"),
    )
    lead = np.sign(as_printed(own) - as_printed(learned))
    verdict = {1: "You are ahead.", 0: "It is a tie.", -1: "The learner is ahead."}[int(lead)]
    key = " ".join(
        f'<span style="color:{palette.color(label)}">{GLYPHS[label]}</span> {name}'
        for label, name in enumerate(found.training.label_names)
    )
    title = f"Score on {len(found.test)} test bags; 1 is perfect"
    return readout(title, rows, "contest") + f"<section><h4>{verdict}</h4><p>{key}</p></section>"
