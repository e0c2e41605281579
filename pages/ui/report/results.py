"""A sweep, a comparison and a ranking as saved views, from the pages' own figures."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from miml_core.evaluation import (
    MEASURES,
    PAPER_MEASURES,
    Comparison,
    Entry,
    Experiment,
    Sweep,
    Tournament,
    outcome_rows,
    significance_tests,
    standings,
    summarize_sweep,
)
from miml_core.reporting import (
    across_sets_table,
    choices_table,
    describe_fixed,
    describe_parameters,
    describe_sweep,
    duels_note,
    quality_table,
    significance_table,
    standings_table,
    sweep_table,
    time_table,
)
from pages.ui.compare import across_sets, charts, details, summary
from pages.ui.report import blocks
from pages.ui.report.blocks import SavedView, chart, heading, sentences, table
from pages.ui.sweep import charts as sweep_charts
from pages.ui.sweep import results


def of_sweep(
    sweep: Sweep,
    rows: pd.DataFrame,
    measure: str,
    notes: Sequence[str] = (),
    bands: bool | None = None,
) -> SavedView:
    found, axes = summarize_sweep(rows), sweep_charts.Axes.of(sweep)
    bands = sweep_charts.suits_bands(axes.values) if bands is None else bands
    parts = [
        chart(partial(sweep_charts.curves, found, axes, bands), "Quality over the grid"),
        sentences(results.about_curves(sweep, rows, bands)),
    ]
    if sweep.has_a_best:
        for title, own, rest in axes.planes(found):
            parts.append(heading(", ".join(filter(None, [MEASURES[measure].axis_title, title]))))
            parts.append(chart(partial(sweep_charts.heat_map, own, rest, measure, ()), title))
            best = results.best_in_words(own, rest, measure)
            parts.append(sentences(best, look="finding", place=f"The best setting {title}".strip()))
    parts.append(sentences(*notes, look="finding", place="The nested estimate"))
    figures = sweep_table(found, list(dict.fromkeys([*PAPER_MEASURES, measure])))
    parts.append(blocks.folded("The figures as a table", table(figures, "Sweep", len(sweep.grid))))
    facts = blocks.experiment_facts(sweep.experiment, describe_fixed(sweep), sweep.settings)
    return blocks.saved_view(f"Sweep: {describe_sweep(sweep)}", parts, facts)


def of_comparison(
    experiment: Experiment, entries: Sequence[Entry], measure: str, against: str | None
) -> SavedView:
    outcomes, n_folds = Comparison(experiment).complete(entries), len(experiment.splits)
    rows, names = outcome_rows(outcomes, entries), [entry.name for entry in entries]
    others = [name for name in MEASURES if name not in PAPER_MEASURES]
    parts = [
        table(quality_table(rows, PAPER_MEASURES), "Quality"),
        sentences(summary.about_table(entries, rows, n_folds)),
        sentences(summary.against_the_prior(rows, PAPER_MEASURES), look="finding"),
        blocks.folded("More measures", table(quality_table(rows, others), "Quality")),
        heading("Folds and significance"),
        chart(partial(charts.paired_folds, rows, measure), "Each fold's result"),
        sentences(details.ABOUT_FOLDS * (n_folds > 1)),
    ]
    baselines, seed = details.baselines_for(names, against), experiment.settings.seed
    if baselines and len(
        tests := significance_tests(outcomes, baselines, measure, len(experiment.data), seed)
    ):
        parts.append(table(significance_table(tests, measure), "Significance"))
        parts.append(sentences(details.about_tests(tests, baselines, measure)))
    if "chosen" in rows:
        parts.append(blocks.folded("What tuning picked", table(choices_table(outcomes), "Fold")))
    pair = list(dict.fromkeys([against or names[0], *names]))[:2]
    reports = details.label_reports(experiment.data, outcomes, pair)
    parts.append(heading("By label"))
    parts.append(sentences(details.about_labels(experiment.data)))
    parts += [
        chart(partial(details.label_chart, experiment.data, reports, one), f"{one} of each label")
        for one in ("precision", "recall")
    ]
    parts.append(heading("Time"))
    parts.append(table(time_table(rows), "Seconds per fold", is_checked=False))
    parts.append(sentences(details.ABOUT_TIMES))
    facts = blocks.experiment_facts(experiment, describe_parameters(entries))
    return blocks.saved_view(f"Compare: algorithms on {experiment.data.name}", parts, facts)


def of_tournament(tournament: Tournament, measure: str) -> SavedView:
    found = standings(tournament.finished_rows(), measure, tournament.n_folds)
    parts = [
        table(across_sets_table(found, len(found.means.columns) <= 6), "Algorithms by sets"),
        sentences(f"{MEASURES[measure].axis_title}.", across_sets.ABOUT_MEANS),
    ]
    if not found.summary.empty:
        ranks = standings_table(found).drop(columns="Seconds per fold")
        parts += [heading("Ranks"), table(ranks, "Ranks"), sentences(duels_note(found))]
        diagram = partial(charts.mean_ranks, found.summary["mean_rank"], found.test)
        parts.append(chart(diagram, "The mean ranks"))
        parts.append(sentences(across_sets.about_ranks(found), place="The test of the ranks"))
        means = found.summary["seconds"], found.summary["mean"]
        parts.append(heading("Quality against time"))
        parts.append(chart(partial(charts.quality_against_time, *means, measure), "Time"))
    facts: dict[str, str] = {}
    for experiment, entries in zip(
        tournament.experiments.values(), tournament.entries.values(), strict=True
    ):
        title = experiment.data.name
        facts |= blocks.experiment_facts(experiment, describe_parameters(entries), title=title)
    return blocks.saved_view("Compare: algorithms across sets", parts, facts)
