"""A drawing with handles to move, beside a readout that answers to them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from miml_core.datasets import Floats
from pages.ui import address, controls, markup, session

_WIDTH = 600
_SHAPES = (
    "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0 -2 0",
    "M-.9 -.9h1.8v1.8h-1.8z",
    "M0 -1.25L1.25 0L0 1.25L-1.25 0z",
)
GLYPHS = "●■◆"
Move = Callable[[Floats], Mapping[str, Any]]
"""The choices that follow from a handle's new place."""


@dataclass
class Stage:
    """Places are given in the plane whose lower left and upper right are `corners`."""

    corners: Floats
    alt: str
    parts: list[str] = field(default_factory=list)
    moves: dict[str, Move] = field(default_factory=dict)
    _inked: list[Floats] = field(default_factory=list)
    _labels: list[tuple[Floats, str, str]] = field(default_factory=list)

    @property
    def scale(self) -> float:
        return _WIDTH / float(self.corners[1, 0] - self.corners[0, 0])

    def drawn(self, places: Any) -> Floats:
        return (np.asarray(places) - self.corners[[0, 1], [0, 1]]) * [self.scale, -self.scale]

    def in_plane(self, drawn: Sequence[float]) -> Floats:
        return np.divide(drawn, [self.scale, -self.scale]) + self.corners[[0, 1], [0, 1]]

    def add(self, *parts: str) -> None:
        self.parts.extend(parts)

    def line(self, places: Any, look: str, color: str = "", *, closed: bool = False) -> str:
        corners = self.drawn(places)
        self._inked.append(np.linspace(corners, np.roll(corners, 1, 0), 24).reshape(-1, 2))
        path = "L".join(f"{x:.1f} {y:.1f}" for x, y in corners) + ("z" if closed else "")
        return f'<path class="{look}" style="--color:{color}" d="M{path}"/>'

    def mark(self, place: Any, size: float, color: str, shape: int = 0, start: Any = None) -> str:
        """With `start`, it glides here from there."""
        here, there = (
            "{:.1f}px {:.1f}px".format(*self.drawn(at))
            for at in (place, place if start is None else start)
        )
        return (
            f'<path class="mark{"" if start is None else " glides"}" d="{_SHAPES[shape]}" '
            f'style="--color:{color};--size:{size};translate:{here};--start:{there}"/>'
        )

    def text(self, place: Any, words: str, look: str = "") -> str:
        x, y = self.drawn(place)
        return f'<text class="{look}" x="{x:.1f}" y="{y:.1f}">{words}</text>'

    def label(self, places: Any, words: str, look: str) -> None:
        """Text that goes to the first of these places where it covers least of what is drawn."""
        self._labels.append((np.asarray(places), words, look))

    def _placed_labels(self) -> Iterator[str]:
        inked = np.vstack([np.empty((0, 2)), *self._inked])
        for places, words, look in self._labels:
            half, drawn = np.array([3.6 * len(words) + 4, 10]), self.drawn(places)
            covered = (abs(inked - drawn[:, None]) < half).all(axis=2).sum(axis=1)
            is_cut = ((drawn < half) | (drawn + half > self.drawn(self.corners).max(0))).any(axis=1)
            best = (covered + 1000 * is_cut).argmin()
            inked = np.vstack([inked, np.linspace(drawn[best] - half, drawn[best] + half, 200)])
            inked = np.vstack([inked, drawn[best] + half * [[1, -1], [-1, 1]]])
            yield self.text(places[best], words, look)

    def pill(self, place: Any, words: str, color: str, size: tuple[int, int] = (84, 28)) -> str:
        (x, y), (width, height) = self.drawn(place) - np.divide(size, 2), size
        self._inked.append(np.linspace([x, y], [x + width, y + height], 24))
        return (
            f'<rect class="pill" style="--color:{color}" x="{x:.1f}" y="{y:.1f}" width="{width}" '
            f'height="{height}" rx="{height / 2}"/>{self.text(place, words, "on-pill")}'
        )

    def handle(
        self, title: str, place: Any, face: str, move: Move, free: str = "xy", step: float = 0.15
    ) -> None:
        """`face` follows the pointer along the `free` axes. An arrow key moves it by `step`."""
        name, (x, y) = title.lower().replace(" ", "-"), self.drawn(place)
        self.moves[name] = move
        self.add(
            f'<g class="handle" tabindex="0" role="button" aria-roledescription="movable" '
            f'aria-label="{title}. Move it with the arrow keys." data-handle="{name}" '
            f'data-at="{x:.2f} {y:.2f}" data-free="{free}" data-step="{step * self.scale:.2f}">'
            f'<circle class="reach" cx="{x:.1f}" cy="{y:.1f}"/>{face}</g>'
        )

    def svg(self) -> str:
        height = self.drawn(self.corners[0])[1]
        return (
            f'<svg class="plane" viewBox="0 0 {_WIDTH} {height:.0f}" role="group" '
            f'aria-label="{self.alt}">{"".join([*self.parts, *self._placed_labels()])}</svg>'
        )


def readout(title: str, rows: Iterable[Sequence[str]], look: str = "") -> str:
    """A small table. Each row is a name, its figure, and perhaps a line that explains that."""
    lines = "".join(
        f'<div class="line"><span data-term>{name}</span><b>{figure}</b>'
        + "".join(f"<small>{note}</small>" for note in notes)
        + "</div>"
        for name, figure, *notes in rows
    )
    return f'<section class="{look}"><h4>{title}</h4>{lines}</section>'


@dataclass
class _Drag:
    """The last move that the server has heard of."""

    heard: int = 0
    was_let_go: bool = False


@st.fragment
def show(draw: Callable[[], tuple[Stage, str]], hint: str) -> None:
    """`draw` gives the stage and its readout. While a handle moves, nothing else is run again."""
    drag = session.panel(_Drag)
    if drag.was_let_go:
        drag.was_let_go = False
        st.rerun()  # The whole page, which writes the address.
    stage, beside = draw()

    def receive(message: dict[str, Any]) -> None:
        drag.heard, drag.was_let_go = message["id"], message["final"]
        if move := stage.moves.get(message["name"]):
            address.put(move(stage.in_plane(message["at"])))

    keys = " Or press Tab to reach one, and use the arrow keys." if stage.moves else ""
    html = (
        f'<div class="playground"><div>{stage.svg()}<small>{hint}{keys}</small></div>'
        f'<div class="readout" aria-live="polite">{beside}</div></div>'
    )
    data = {"html": html, "heard": drag.heard}
    markup.run_script("learn/playground.js", data, "playground", receive)


def controls_row() -> Any:
    return st.container(horizontal=True, vertical_alignment="bottom", key="lesson-controls")


def start_over(*keys: str) -> None:
    is_untouched = not any(map(address.text, keys))
    controls.button(
        "Start over", address.put, dict.fromkeys(keys), icon="replay", disabled=is_untouched
    )
