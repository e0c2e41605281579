"""Steps three and four: the query's references and citers, and what they make of it."""

import numpy as np
import streamlit as st

from miml_core._runtime.wording import counted, digits_to_show_sign, fixed, weighted_sum
from miml_core.datasets import in_landscape
from miml_core.models import parameter_of
from miml_core.teaching import LANDSCAPE_CORNERS, USUAL_COUNT, Neighborhood
from miml_core.views.charts import palette
from pages.ui import controls
from pages.ui.learn import movable, stage
from pages.ui.learn.stage import Stage, readout

_MOST_COUNT = 8
_LEAST = {"r": 1, "c": 0}
_LOOKS = (("refers", palette.color(0)), ("both", palette.color(2)), ("cites", palette.color(4)))
_AROUND = np.array([[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]])
_HINT = "Drag the query Q or an instance. Lines match it to its nearest bag."


def _controls() -> None:
    with stage.controls_row():
        for name, least in _LEAST.items():
            about = parameter_of("miml-knn", name)
            controls.slider(
                about.title, f"toy_{name}", USUAL_COUNT, least, _MOST_COUNT, help=about.help
            )
        movable.kind_choice()
        movable.query().outlier_button()
        stage.start_over("toy_query", "toy_bag", "toy_r", "toy_c")


def _drawn() -> tuple[Stage, Neighborhood]:
    query, plane = movable.query(), Stage(LANDSCAPE_CORNERS, "The query, its references and citers")
    r, c = (controls.number(f"toy_{n}", USUAL_COUNT, low, _MOST_COUNT) for n, low in _LEAST.items())
    found = Neighborhood.of(query.points, movable.query_number(), r, c, movable.kind())
    bags = found.training.bags
    looks = {
        bag: look for own, look in zip(found.roles.values(), _LOOKS, strict=True) for bag in own
    }
    plane.add(*(movable.fixed_bag(plane, bag, *looks.get(n, ())) for n, bag in enumerate(bags)))
    for bag in looks:
        words = "+".join(found.training.labels_of(bag))
        reach = np.ptp(bags[bag], axis=0) / 2 + np.array([3.6 * len(words) + 9, 16]) / plane.scale
        middle = (bags[bag].min(axis=0) + bags[bag].max(axis=0)) / 2
        plane.label(middle + reach * _AROUND, words, "tag")
    movable.draw_matches(plane, query.points, bags[found.nearest])
    query.draw(plane)
    return plane, found


def _roles(found: Neighborhood) -> str:
    rows = (
        (f'<i class="key {look}" style="--color:{color}"></i>{role}', str(len(bags)))
        for (role, bags), (look, color) in zip(found.roles.items(), _LOOKS, strict=True)
    )
    return readout(counted(len(found.vote.neighbors), "neighbor"), rows, "roles")


def _verdict(is_predicted: bool) -> str:
    return "→ yes" if is_predicted else "→ no"


def references_and_citers() -> None:
    st.markdown(
        "**References** are the r bags nearest to the query. **Citers** are the bags that have the "
        "query among their own c nearest. Nearness is not mutual, so there may be many or none."
    )
    _controls()
    stage.show(_with_vote, _HINT)
    st.caption("This vote is Citation-kNN's. A label wins with more than half of the votes.")


def _with_vote() -> tuple[Stage, str]:
    plane, found = _drawn()
    vote, total = found.vote, found.vote.neighbors["votes"].sum()
    votes = (
        (name, f"{count:.0f} of {total} {_verdict(said)}")
        for name, count, said in zip(
            found.training.label_names, vote.counts, vote.predicted, strict=True
        )
    )
    nearest = found.training.bags[found.nearest]
    return plane, (
        _roles(found)
        + readout("Votes, two for a bag that is both", votes, "votes")
        + movable.every_distance("To the nearest bag", movable.query().points, nearest)
    )


def counts_to_scores() -> None:
    st.markdown(
        "MIML-kNN does not vote. It **counts** each label among the references and citers, and "
        "weighs all the counts into each label's **score**. A score above 0 means yes."
    )
    _controls()
    stage.show(_with_scores, _HINT)
    st.caption("The weights are fitted on the other bags, each taking its turn as the query.")


def _with_scores() -> tuple[Stage, str]:
    plane, found = _drawn()
    names, weighed = found.training.label_names, found.weighed
    weights, truth = np.asarray(weighed.weights), in_landscape([movable.query().points]).labels[0]
    digits = digits_to_show_sign(weighed.scores)
    scores = (
        (
            name,
            f"{fixed(weighed.scores[label], digits, signed=True)} "
            f"{_verdict(weighed.predicted[label])} "
            + (
                '<span class="right">✓</span>'
                if weighed.predicted[label] == truth[label]
                else '<span class="wrong">✗</span>'
            ),
            weighted_sum(weights[:, label], weighed.counts, weighed.scores[label], digits),
        )
        for label, name in enumerate(names)
    )
    counts = ", ".join(
        f"{name} {count:.0f}" for name, count in zip(names, weighed.counts, strict=True)
    )
    return plane, (
        _roles(found)
        + f'<section class="counts"><h4>Counts: {counts}</h4>'
        + "<small>✓ agrees with the query's true labels: "
        f"{', '.join(np.compress(truth, names))}.</small></section>"
        + readout("Scores: weight × count, added up", scores, "scores")
    )
