"""The first two steps: what a bag is, and how far apart two are."""

from functools import partial

import numpy as np
import streamlit as st

from miml_core import match_instances
from miml_core._runtime.wording import counted
from miml_core.datasets import HOMES, in_landscape, landscape, pair_with_outlier
from miml_core.teaching import FIRST_QUERY, LANDSCAPE_CORNERS, PAIR_CORNERS
from miml_core.views.cards import medium_of
from miml_core.views.charts import palette
from miml_core.views.options import switch
from pages.ui import address, controls, selection
from pages.ui.learn import movable, stage, story
from pages.ui.learn.movable import MovableBag
from pages.ui.learn.stage import Stage


def bags_and_labels() -> None:
    st.markdown(
        "An example is a **bag** of **instances**, here points joined by a line. A bag has a "
        "**label** when at least one of its instances earns it, but nobody says which one did."
    )
    with stage.controls_row():
        controls.slider("Query bag", "toy_bag", FIRST_QUERY, 1, len(landscape()), ["toy_query"])
        controls.toggle("Reveal what the learner never sees", "toy_reveal")
        stage.start_over("toy_query", "toy_bag")
    hint = "Drag the query Q or one of its instances, and watch its labels."
    stage.show(partial(_landscape, story.picture_to_labels()), hint)


def _landscape(picture: str) -> tuple[Stage, str]:
    data, query, revealed = landscape(), movable.query(), address.get("toy_reveal", False, switch)
    plane = Stage(LANDSCAPE_CORNERS, f"{counted(len(data), 'bag')} on a plane, one to be moved")
    if revealed:
        _draw_regions(plane)
    others = (bag for number, bag in enumerate(data.bags) if number != movable.query_number())
    plane.add(*(movable.fixed_bag(plane, bag) for bag in others))
    own = in_landscape([query.points])
    earned = (own.instance_labels or [])[0].argmax(axis=1).tolist()
    query.draw(plane, [(palette.color(label), label) for label in earned] if revealed else None)
    chips = medium_of(own, selection.current().workspace).chips(own.labels[0])
    return plane, (
        f'<section class="labels"><h4>The query: {counted(len(earned), "instance")}, with the '
        f"labels</h4>{chips}</section><section>{picture}</section>"
    )


def _draw_regions(plane: Stage) -> None:
    """Each label's region is a wedge from the point that is equally far from all three homes."""
    squares = (HOMES**2).sum(axis=1)
    middle = np.linalg.solve(2 * (HOMES[1:] - HOMES[0]), squares[1:] - squares[0])
    for label, (name, home) in enumerate(zip(landscape().label_names, HOMES, strict=True)):
        left, right = (home + np.delete(HOMES, label, axis=0)) / 2
        wedge = middle + 100 * (np.array([middle, left, home, right]) - middle)
        plane.add(plane.line(wedge, "home", palette.color(label), closed=True))
        edge = LANDSCAPE_CORNERS[int(home[1] > middle[1]), 1]
        plane.add(plane.text([home[0], edge - 0.35 * np.sign(edge)], name, "name"))


def _pair() -> tuple[MovableBag, MovableBag]:
    first, second = pair_with_outlier(controls.number("toy_outlier", 0.0, 0.0, 6.0))
    return (
        MovableBag("Bag U", "toy_u", first, PAIR_CORNERS, palette.color(0)),
        MovableBag("Bag V", "toy_v", second, PAIR_CORNERS, palette.color(1), shape=1),
    )


def distances() -> None:
    st.markdown(
        "Two bags are compared by **matching their instances**. Here are five ways to make one "
        "distance of the matches. Add an outlier, and see which of them it sways."
    )
    with stage.controls_row():
        movable.kind_choice()
        _pair()[1].outlier_button()
        stage.start_over("toy_u", "toy_v", "toy_outlier")
        st.latex(movable.distance().formula, width="content")
    stage.show(_two_bags, "Drag the bag U or V, or one instance.")


def _two_bags() -> tuple[Stage, str]:
    plane, bags = Stage(PAIR_CORNERS, "Two bags and the matches of their instances"), _pair()
    first, second = (bag.points for bag in bags)
    movable.draw_matches(plane, first, second, lengths=True)
    for bag in bags:
        bag.draw(plane)
    sums = match_instances(first, second, movable.kind()).arithmetic(decimals=2)
    return plane, (
        movable.every_distance("From U to V", first, second)
        + f'<section><p>{movable.distance().rule}</p><p class="sum">{sums}</p></section>'
    )
