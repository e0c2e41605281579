"""The learners side by side: their objectives, a query's neighbors, the features, their worth."""

from collections.abc import Iterator, Mapping

import pandas as pd
import streamlit as st

from miml_core._runtime.wording import counted, fixed, nth_nearest
from miml_core.datasets import SCALINGS
from miml_core.evaluation import Experiment, Failure, FoldResult
from miml_core.explain import EUCLIDEAN, MetricAnalysis, held_out_results, learner_specs
from miml_core.models import LEARNERS, MEASURES, PAPER_MEASURES, title_of
from miml_core.views.blocks import Table
from miml_core.views.cards import medium_of, thumbnails
from miml_core.views.cards.medium import row
from miml_core.views.charts import metric as charts
from miml_core.views.charts import palette
from pages.ui import (
    controls,
    display,
    markup,
    parameters,
    selection,
    session,
    work,
)
from pages.ui.metric.learning import HEADINGS, objective

Analyses = Mapping[str, MetricAnalysis]
_FEATURES_AT_AN_END = 7
_SCALED = {key: title.lower() for key, title in SCALINGS.items()} | {"none": "unscaled"}
_COLORS = {"metric": palette.LEARNED, "nca": palette.NCA}


def _in_columns(analyses: Analyses) -> Iterator[tuple[str, MetricAnalysis]]:
    """Yield each learner within a column of its own."""
    for column, learner in zip(st.columns(2, gap="large"), analyses.items(), strict=False):
        with column:
            yield learner


def path(experiment: Experiment, fold: int, analyses: Analyses, share: float) -> None:
    """Draw each learner's objective, and a query's neighbors after this share of the learning."""
    data, test = experiment.data, experiment.splits[fold].test
    medium = medium_of(data, experiment.workspace, thumbnails.SMALL)
    bag = int(test[controls.number("query", 0, 0, len(test) - 1)])
    count = 3 if medium.card_width > 150 or session.current().is_narrow else 4
    for name, analysis in _in_columns(analyses):
        history = analysis.learner.history_
        objective(name, history, history[-1].number, history[analysis.stage_at(share)].number)
    keys = [(analysis.key, analysis.stage_at(share)) for analysis in analyses.values()]
    task = work.task(
        selection.result_key(experiment, "query", bag, count, keys),
        "Finding the query's neighbors",
        lambda _: {
            name: analysis.neighbors(analysis.stage_at(share), bag, count)
            for name, analysis in analyses.items()
        },
        experiment.workspace,
    )
    neighbors = work.result("query", task)
    for name, analysis in _in_columns(analyses):
        cards = [medium.card(bag, "Query", selected=True)]
        for other, distance, first_rank in neighbors[name].itertuples(index=False):
            rank = nth_nearest(first_rank)
            was = f'<small class="mark" title="At first the {rank}">was {rank.split()[0]}</small>'
            footer = was if analysis.stage_at(share) else ""
            cards.append(medium.card(other, f"{distance:.3g}", data.labels[bag], footer=footer))
        markup.show(row(cards, count + 1), f"query-{name}")
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.pager("query", len(test), 1)
        st.caption(
            "A test bag and its nearest training bags at this iteration. Move the slider to see "
            f"them change; a tick marks a label that the query has. {medium.legend}"
        )


def features(analyses: Analyses, share: float) -> None:
    if not share:
        st.info("Nothing is learned yet: every feature keeps its Euclidean length of 1.")
        return
    tables = {
        name: analysis.stretch(analysis.stage_at(share)) for name, analysis in analyses.items()
    }
    for name, _ in _in_columns(analyses):
        table, title = tables[name], f"The stretch of the features. {HEADINGS[name]}"
        ends = table.drop(table.index[_FEATURES_AT_AN_END:-_FEATURES_AT_AN_END])
        longest = max(other["stretch"].max() for other in tables.values())
        st.markdown(f"**{HEADINGS[name]}**")
        display.chart(charts.stretches(ends, _COLORS[name], longest), f"stretch-{name}", title)
        with st.expander(f"A table of {counted(len(table), 'feature')}"):
            display.table(Table(table, title))
    st.caption(
        "The most stretched and the most squeezed features: how long a step along each becomes, "
        "with related features following as they do in the data. 1 is its Euclidean length. The "
        "tables add the step along that feature alone."
    )


def held_out(experiment: Experiment, fold: int, algorithm: str, analyses: Analyses) -> None:
    values, n_tested = parameters.chosen(experiment, algorithm), len(experiment.splits[fold].test)
    kept = ""
    if paper := analyses.get("metric"):
        all_of_them = counted(paper.learner.n_features_in_, "dimension")
        kept = f" The paper's map keeps {paper.learner.n_components_} of {all_of_them}."
    display.section(
        "Does it help?",
        f"After the last iteration: {title_of(algorithm)} with r = {values['r']} and c = "
        f"{values['c']}, on the fold's test bags ({n_tested:,}), which no learner saw.{kept}",
    )
    chosen = parameters.overrides(algorithm, *LEARNERS)
    keys = [spec.entry(experiment, algorithm, chosen).key for spec in learner_specs()]
    task = work.task(
        selection.result_key(experiment, "held out", fold, keys),
        f"Testing the metrics on {experiment.data.name}",
        lambda _: held_out_results(experiment, fold, algorithm, chosen),
        experiment.workspace,
    )
    results = work.result("held-out", task)
    table = pd.DataFrame(
        {"Distance": f"{side}, {'' if side == EUCLIDEAN else 'from '}{_SCALED[scaling]}"}
        | {MEASURES[name].heading: fixed(result.measures[name]) for name in PAPER_MEASURES}
        for (side, scaling), result in results.items()
        if isinstance(result, FoldResult)
    )
    if len(table):
        display.table(Table(table, "Held-out quality under each distance"))
    for (side, _), result in results.items():
        if isinstance(result, Failure):
            display.error(f"{side} could not be tested. {result.message}")
