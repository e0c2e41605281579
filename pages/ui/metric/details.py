"""The learners side by side: their objectives, a query's neighbors, and the features."""

from collections.abc import Iterator, Mapping

import streamlit as st

from miml_core.evaluation import Experiment
from miml_core.explain import MetricAnalysis
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import row
from miml_core.views.charts import metric as charts
from miml_core.views.charts import palette
from pages.ui import (
    controls,
    display,
    markup,
    selection,
    session,
    work,
)
from pages.ui.metric.learning import HEADINGS

Analyses = Mapping[str, MetricAnalysis]
_FEATURES_AT_AN_END = 7
_COLORS = {"metric": palette.LEARNED, "nca": palette.NCA}
_OBJECTIVES = {"metric": "Within ÷ between ↓", "nca": "Error of the vote ↓"}
_OBJECTIVE_NOTES = {
    "metric": "How far bags lie from their labels' centers, over how far the centers lie apart. "
    "The learner tries to lower this, but an iteration can raise it.",
    "nca": "How badly bags predict each other's labels when nearer ones have more say. This is "
    "our adaptation of neighbourhood components analysis to bags.",
}


def _in_columns(analyses: Analyses) -> Iterator[tuple[str, MetricAnalysis]]:
    """Yield each learner within a column of its own, under its name."""
    for column, learner in zip(st.columns(2, gap="large"), analyses.items(), strict=False):
        with column:
            st.markdown(f"**{HEADINGS[learner[0]]}**", help=_OBJECTIVE_NOTES[learner[0]])
            yield learner


def path(experiment: Experiment, fold: int, analyses: Analyses, share: float) -> None:
    """Draw each learner's objective, and a query's neighbors after this share of the learning."""
    data, test = experiment.data, experiment.splits[fold].test
    medium = medium_of(data, experiment.workspace, thumbnails.SMALL)
    bag = int(test[controls.number("query", 0, 0, len(test) - 1)])
    count = 3 if medium.card_width > 150 or session.current().is_narrow else 4
    learners = [analysis.learner for analysis in analyses.values()]
    task = work.task(
        selection.result_key(experiment, "query", fold, bag, count, share, learners),
        "Finding the query's neighbors",
        lambda _: {
            name: analysis.neighbors(analysis.stage_at(share), bag, count)
            for name, analysis in analyses.items()
        },
        experiment.workspace,
    )
    neighbors = work.result("query", task)
    for name, analysis in _in_columns(analyses):
        history, stage = analysis.learner.history_, analysis.stage_at(share)
        figure = charts.objective(history, stage, _OBJECTIVES[name], _COLORS[name])
        display.chart(figure, f"objective-{name}", f"The objective. {HEADINGS[name]}")
        cards = (
            medium.card(other, f"{gap:.3g}", data.labels[bag]) for other, gap in neighbors[name]
        )
        query = medium.card(bag, "Query", selected=True)
        markup.show(row([query, *cards], count + 1), f"query-{name}")
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.pager("query", len(test), 1)
        st.caption(
            "A test bag and its nearest training bags at this iteration. Press Play to see "
            f"them change. A tick marks a label that the query has. {medium.legend}"
        )


def features(analyses: Analyses, share: float) -> None:
    for name, analysis in _in_columns(analyses):
        lengths = analysis.stretch(analysis.stage_at(share))
        ends = lengths.drop(lengths.index[_FEATURES_AT_AN_END:-_FEATURES_AT_AN_END])
        display.chart(charts.stretches(ends, _COLORS[name]), f"stretch-{name}", HEADINGS[name])
    st.caption(
        "The most stretched and the most squeezed features: how long a step along each becomes, "
        "with related features following as they do in the data. All start at 1, their Euclidean "
        "length. Press Play to see them change."
    )
