"""The learners side by side: their objectives, a query's neighbors, the features, their worth."""

from collections.abc import Iterator, Mapping

import pandas as pd
import streamlit as st

from miml_core.datasets import SCALINGS
from miml_core.evaluation import MEASURES, PAPER_MEASURES, Experiment, Failure, FoldResult
from miml_core.explain import EUCLIDEAN, MetricAnalysis, held_out_results, learner_specs
from miml_core.models import LEARNERS, title_of
from miml_core.reporting import counted, fixed, nth_nearest
from pages.ui import controls, display, gate, markup, palette, parameters, sidebar, work
from pages.ui.media import medium_of, thumbnails
from pages.ui.media.medium import row
from pages.ui.metric import charts
from pages.ui.metric.learning import HEADINGS, objective

Studies = Mapping[str, MetricAnalysis]
_FEATURES_AT_AN_END = 7
_SCALED = {key: title.lower() for key, title in SCALINGS.items()} | {"none": "unscaled"}
_COLORS = {"metric": palette.LEARNED, "nca": palette.NCA}


def _in_columns(studies: Studies, share: float) -> Iterator[tuple[str, MetricAnalysis, int]]:
    """Each learner and its stage, within a column of its own."""
    for column, (name, study) in zip(st.columns(2, gap="large"), studies.items(), strict=False):
        with column:
            yield name, study, study.stage_at(share)


def path(studies: Studies, share: float) -> None:
    if not studies:
        return
    experiment, fold = (first := next(iter(studies.values()))).experiment, first.fold
    data, test = experiment.data, experiment.splits[fold].test
    medium = medium_of(data, experiment.workspace, thumbnails.SMALL)
    bag, count = (
        int(test[controls.number("query", 0, 0, len(test) - 1)]),
        4 - (medium.card_width > 150 or display.is_narrow()),
    )
    stages = {name: study.stage_at(share) for name, study in studies.items()}
    request = work.request(
        sidebar.result_key(
            experiment,
            "query",
            bag,
            count,
            stages,
            [one.key for one in studies.values()],
            experiment.settings,
        ),
        "Finding the query's neighbors",
        lambda _: [studies[name].neighbors(stage, bag, count) for name, stage in stages.items()],
        experiment.workspace,
    )
    places = {}
    for name, study, stage in _in_columns(studies, share):
        history = study.learner.history_
        objective(name, history, history[-1].number, history[stage].number)
        places[name] = st.container()
    for (name, stage), found in zip(stages.items(), gate.result("query", request), strict=True):
        cards = [medium.card(bag, "Query", selected=True)]
        for one in found.itertuples():
            rank = nth_nearest(one.first_rank)
            was = f'<small class="mark" title="At first the {rank}">was {rank.split()[0]}</small>'
            was *= bool(stage)
            cards.append(medium.card(one.bag, f"{one.distance:.3g}", data.labels[bag], footer=was))
        with places[name]:
            markup.show(row(cards, count + 1), f"query-{name}")
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.pager("query", len(test), 1)
        st.caption(
            "A test bag and its nearest training bags at this iteration. Move the slider to see "
            f"them change; a tick marks a label that the query has. {medium.legend}"
        )


def features(studies: Studies, share: float) -> None:
    if not share:
        st.info("Nothing is learned yet: every feature keeps its Euclidean length of 1.")
        return
    tables = {name: study.stretch(study.stage_at(share)) for name, study in studies.items()}
    for name, _, _ in _in_columns(studies, share):
        table, title = tables[name], f"The stretch of the features. {HEADINGS[name]}"
        ends = table.drop(table.index[_FEATURES_AT_AN_END:-_FEATURES_AT_AN_END])
        longest = max(one["stretch"].max() for one in tables.values())
        st.markdown(f"**{HEADINGS[name]}**")
        display.chart(charts.stretches(ends, _COLORS[name], longest), f"stretch-{name}", title)
        with st.expander(f"A table of {counted(len(table), 'feature')}"):
            display.table(table, title)
    st.caption(
        "The most stretched and the most squeezed features: how long a step along each becomes, "
        "with related features following as they do in the data. 1 is its Euclidean length. The "
        "tables add the step along that feature alone."
    )


def held_out(experiment: Experiment, fold: int, algorithm: str, studies: Studies) -> None:
    values, n_tested = parameters.chosen(experiment, algorithm), len(experiment.splits[fold].test)
    kept = ""
    if paper := studies.get("metric"):
        all_of_them = counted(paper.learner.n_features_in_, "dimension")
        kept = f" The paper's map keeps {paper.learner.n_components_} of {all_of_them}."
    display.section(
        "Does it help?",
        f"After the last iteration: {title_of(algorithm)} with r = {values['r']} and c = "
        f"{values['c']}, on the fold's test bags ({n_tested:,}), which no learner saw.{kept}",
    )
    chosen = parameters.overrides(algorithm, *LEARNERS)
    keys = [view.entry(experiment, algorithm, chosen).key for view in learner_specs()]
    request = work.request(
        sidebar.result_key(experiment, "held out", fold, keys),
        f"Testing the metrics on {experiment.data.name}",
        lambda _: held_out_results(experiment, fold, algorithm, chosen),
        experiment.workspace,
    )
    results = gate.result("held-out", request)
    table = pd.DataFrame(
        {"Distance": f"{side}, {'from ' * (side != EUCLIDEAN)}{_SCALED[scaling]}"}
        | {MEASURES[name].heading: fixed(result.measures[name]) for name in PAPER_MEASURES}
        for (side, scaling), result in results.items()
        if isinstance(result, FoldResult)
    )
    if len(table):
        display.table(table, "Held-out quality under each distance")
    for (side, _), result in results.items():
        if isinstance(result, Failure):
            display.error(f"{side} could not be tested. {result.message}")
