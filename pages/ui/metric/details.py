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


def _in_columns(analyses: Analyses, share: float) -> Iterator[tuple[str, MetricAnalysis, int]]:
    """Each learner and its stage, within a column of its own."""
    for column, (name, analysis) in zip(st.columns(2, gap="large"), analyses.items(), strict=False):
        with column:
            yield name, analysis, analysis.stage_at(share)


def path(analyses: Analyses, share: float) -> None:
    if not analyses:
        return
    experiment, fold = (first := next(iter(analyses.values()))).experiment, first.fold
    data, test = experiment.data, experiment.splits[fold].test
    medium = medium_of(data, experiment.workspace, thumbnails.SMALL)
    bag, count = (
        int(test[controls.number("query", 0, 0, len(test) - 1)]),
        4 - (medium.card_width > 150 or session.current().is_narrow),
    )
    stages = {name: analysis.stage_at(share) for name, analysis in analyses.items()}
    task = work.task(
        selection.result_key(
            experiment,
            "query",
            bag,
            count,
            stages,
            [one.key for one in analyses.values()],
        ),
        "Finding the query's neighbors",
        lambda _: [analyses[name].neighbors(stage, bag, count) for name, stage in stages.items()],
        experiment.workspace,
    )
    places = {}
    for name, analysis, stage in _in_columns(analyses, share):
        history = analysis.learner.history_
        objective(name, history, history[-1].number, history[stage].number)
        places[name] = st.container()
    for (name, stage), found in zip(stages.items(), work.result("query", task), strict=True):
        cards = [medium.card(bag, "Query", selected=True)]
        for one in found.itertuples():
            rank = nth_nearest(one.first_rank)
            was = f'<small class="mark" title="At first the {rank}">was {rank.split()[0]}</small>'
            cards.append(
                medium.card(
                    one.bag, f"{one.distance:.3g}", data.labels[bag], footer=was if stage else ""
                )
            )
        with places[name]:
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
    for name, _, _ in _in_columns(analyses, share):
        table, title = tables[name], f"The stretch of the features. {HEADINGS[name]}"
        ends = table.drop(table.index[_FEATURES_AT_AN_END:-_FEATURES_AT_AN_END])
        longest = max(one["stretch"].max() for one in tables.values())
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
