"""The chosen algorithms on several sets, ranked."""

from collections.abc import Collection, Sequence

import streamlit as st

from miml_core.catalog import CATALOG
from miml_core.evaluation import (
    MEASURES,
    Comparison,
    Experiment,
    Overrides,
    Standings,
    Tournament,
    cautions,
    standings,
)
from miml_core.models import REFERENCE, owner_title, title_of
from miml_core.reporting import (
    BEST_MARK,
    across_sets_table,
    describe_experiment,
    describe_folds,
    describe_parameters,
    describe_setting,
    duels_note,
    rank_command,
    standings_notes,
    standings_table,
    tournament_with_origin,
)
from miml_core.work import drawing
from pages.ui import controls, display, gate, sets
from pages.ui.compare import charts
from pages.ui.comparing import comparison_requests, show_failures
from pages.ui.report import pins
from pages.ui.text import plain

# One takes minutes to make, and the other would count Scene twice.
_NOT_BY_DEFAULT = ("corel", "scene-repaired")
ABOUT_MEANS = f"The mean over the folds; {BEST_MARK} marks a set's best."


def about_ranks(found: Standings) -> str:
    bars = ["A thick bar joins algorithms that cannot be told apart."] * bool(found.test)
    return " ".join([*bars, *standings_notes(found)])


def show(seed: int, names: Sequence[str], overrides: Overrides) -> None:
    titles = sets.titles()
    usual = [
        name for name, one in CATALOG.items() if one.is_present and name not in _NOT_BY_DEFAULT
    ]
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    with left:
        chosen = controls.several(
            "Sets",
            "sets",
            {name: titles[name].removesuffix(" (download)") for name in titles},
            usual,
            wrap=True,
        )
    with right:
        headings = {name: measure.heading for name, measure in MEASURES.items()}
        measure = controls.select("Measure", "measure", headings, "average_precision")
    ready = _experiments(chosen, seed)
    tournament = Tournament.plan(ready, names, overrides)
    # `miml rank` takes one word for a set, so one that took more has to be exported first.
    words = [
        own[0] if len(own) == 1 else sets.FILE_PLACEHOLDER
        for own in map(sets.command_words, chosen)
    ]
    command = rank_command(words, names, measure, overrides, seed=seed)
    requests = [
        request
        for title, experiment in ready.items()
        for request in comparison_requests(Comparison(experiment), tournament.entries[title])
    ]
    requests.sort(key=lambda request: not request.title.startswith(title_of(REFERENCE)))
    show_failures(gate.run("rank", requests, [command], can_sample=False), "failures")
    rows = tournament.finished_rows()
    if not chosen:
        st.info("Pick at least one set.")
    if len(rows):
        used = {
            title: f"{describe_experiment(one)}. {describe_parameters(tournament.entries[title])}"
            for title, one in ready.items()
        }
        display.set_origin(
            "across sets", f"{MEASURES[measure].title}. {' '.join(used.values())}".rstrip(". ")
        )
        _results(standings(rows, measure, tournament.n_folds), ready.values(), overrides)
        with st.container(horizontal=True, vertical_alignment="center"):
            draw = drawing("results", "of_tournament", tournament, measure)
            pins.buttons("compare", command, None if requests or len(ready) < len(chosen) else draw)
            display.csv_button(
                "Every fold as CSV",
                lambda: tournament_with_origin(rows, tournament),
                display.file_name("folds.csv"),
            )
            with st.popover("Command", icon=":material/terminal:"):
                display.commands([command])


def _experiments(chosen: Sequence[str], seed: int) -> dict[str, Experiment]:
    ready, titles = {}, sets.titles()
    with st.container(key="missing-sets"):
        for name in chosen:
            found = sets.availability(name)
            if found.data is None:
                sets.offer(name, found)
            else:
                ready[titles[name]] = Experiment(
                    found.data, seed=seed, workspace=sets.workspace_of(name)
                )
    return ready


def _results(found: Standings, experiments: Collection[Experiment], overrides: Overrides) -> None:
    display.table(
        across_sets_table(found, deviations=len(found.means.columns) <= 6),
        "Algorithms by sets",
        terms=("Algorithm", "Result on a set"),
    )
    folds = (f"{e.data.name}, {describe_folds(e.data, e.settings.folds)}" for e in experiments)
    changed = (
        f"{owner_title(owner)}: {describe_setting(own)}" for owner, own in overrides.items() if own
    )
    exceptions = "; ".join(changed)
    notes = [
        f"{ABOUT_MEANS} Each set runs under its own presets and folds: {'; '.join(folds)}.",
        f"In place of the presets, your own parameters apply to every set. {exceptions}."
        * bool(exceptions),
        *(sentence for one in experiments for sentence in cautions(one)),
    ]
    st.caption(plain(" ".join(notes)))
    if found.summary.empty:
        return
    display.section("Ranks", plain(duels_note(found)))
    display.table(standings_table(found), "Mean ranks, wins and losses")
    diagram = charts.mean_ranks(found.summary["mean_rank"], found.test)
    display.chart(diagram, "ranks", "The mean ranks")
    st.caption(plain(about_ranks(found)))
    display.section("Quality against time", "Both are means over the sets.")
    figure = charts.quality_against_time(
        found.summary["seconds"], found.summary["mean"], found.measure
    )
    display.chart(figure, "time", "Quality against time")
