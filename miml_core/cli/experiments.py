"""The commands that cross-validate: sweep, compare and reproduce."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import pandas as pd

from miml_core._runtime.dashboard import Drawing, drawing
from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.progress import steps
from miml_core.cli import complain
from miml_core.cli.cluster import ClusterLost
from miml_core.cli.data import from_catalog
from miml_core.cli.output import markdown_table, plain_table, print_csv, show, use_utf8
from miml_core.cli.progress import progress_bar
from miml_core.cli.running import (
    check_jobs,
    folds_at_work,
    loaded_experiment,
    long_work,
    parameters,
)
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Entry, make_entries
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_results import failure_line, outcome_rows, without_failed
from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES
from miml_core.evaluation.statistics.significance import no_better_than_prior
from miml_core.evaluation.sweeps import best_cell, owner_of, plan_sweep, summarize_sweep
from miml_core.evaluation.swept_settings import SETTINGS, is_setting
from miml_core.models.registry import (
    LEARNERS,
    REFERENCE,
    owners_in,
    parameter_of,
    short_name,
)
from miml_core.papers.reproducer import Reproducer
from miml_core.papers.sections import SECTIONS
from miml_core.reporting.numbers import BEST_MARK, fixed
from miml_core.reporting.tables import choices_table, quality_table, sweep_table, time_table
from miml_core.reporting.words import (
    describe_experiment,
    describe_parameters,
    describe_protocol,
    describe_setting,
    describe_sweep,
    handicap_note,
    nested_note,
    prior_note,
    unranked_note,
)


def _print_csv(rows: pd.DataFrame, arguments: Namespace, experiment: Experiment) -> None:
    if arguments.sample is not None:
        complain("note", f"these rows are of {experiment.data.name}.")
    print_csv(rows)


def _note_unranked(rows: pd.DataFrame) -> None:
    if note := unranked_note(rows):
        show(note)


def _grid(arguments: Namespace) -> dict[str, list[Any]]:
    grid, algorithms = {}, arguments.algorithm
    is_of_several = len(algorithms) > 1 or (
        "algorithm" in dict(arguments.grid) and is_setting("algorithm", algorithms[0])
    )
    for swept, values in arguments.grid:
        setting = swept.lower().replace("-", "_")
        if is_setting(setting, REFERENCE if is_of_several else algorithms[0]):
            grid[setting] = [SETTINGS[setting].parse(value) for value in values]
            continue
        owner, name = owner_of(swept, algorithms[0])
        if owner not in owners_in(algorithms[0]):
            raise MIMLError(f"{swept} is no parameter of {algorithms[0]}. Is +{owner} missing?")
        parameter, step = parameter_of(owner, name), f"{short_name(owner)}." * (owner in LEARNERS)
        grid[step + name] = [parameter.parse(value) for value in values]
    return grid


def sweep(arguments: Namespace) -> Drawing:
    require_choice("measure", measure := arguments.measure, MEASURES)
    if not arguments.algorithm:
        raise MIMLError("Name at least one algorithm.")
    experiment, grid = loaded_experiment(arguments), _grid(arguments)
    plan = plan_sweep(
        experiment, arguments.algorithm, arguments.r, arguments.c, grid, parameters(arguments)
    )
    comparison, nested = Comparison(experiment), [plan.nested(measure)] if arguments.nested else []
    with long_work():
        # By setting, and within a setting by fold.
        rows = pd.concat(plan.folds()).sort_index(kind="stable")
        notes = [nested_note(comparison.complete(nested), measure)] if nested else []
    draw = drawing("results", "of_sweep", plan, rows, measure, notes)
    if arguments.csv:
        _print_csv(rows, arguments, experiment)
        for note in notes:
            complain("note", note)
        return draw
    summary = summarize_sweep(rows)
    show(f"{describe_sweep(plan)}: {describe_protocol(experiment, plan.settings)}\n")
    show(plain_table(sweep_table(summary, list(dict.fromkeys([*PAPER_MEASURES, measure])))))
    if (best := best_cell(summary, measure)) and plan.has_a_best:
        show(
            f"\nBest {MEASURES[measure].title.lower()}: {fixed(best[measure])} at "
            f"{describe_setting(best, plan.grid)}. That setting was picked on the test folds, so "
            f"its figure flatters{'; --nested gives a fair estimate' * plan.can_nest}."
        )
    for note in filter(None, [handicap_note(plan), *notes]):
        show(note)
    _note_unranked(rows)
    return draw


def compare(arguments: Namespace) -> Drawing:
    require_choice("measure", arguments.measure, MEASURES)
    check_jobs(arguments)
    experiment, asked = loaded_experiment(arguments), list(arguments.algorithms)
    # A table for reading gets the reference row; a program gets only the rows that it asked for.
    names = asked + [REFERENCE] * bool(asked and not arguments.csv)
    entries = make_entries(experiment, names, parameters(arguments), r=arguments.r, c=arguments.c)
    if arguments.against:
        require_choice("algorithm to test against", arguments.against, [*asked, REFERENCE])
    results, lost = [], ""
    try:
        with folds_at_work(arguments) as workers:
            for result in Comparison(experiment).run(entries, workers):
                results.append(result)
    except ClusterLost as error:
        lost = f"{error} Folds finished by then: {len(results)}."
    outcomes, failures = without_failed(results, entries)

    if outcomes and not failures.keys() >= set(asked):
        rows = outcome_rows(outcomes, entries)
        if arguments.csv:
            _print_csv(rows, arguments, experiment)
        else:
            _show_comparison(rows, experiment, entries)
            if "chosen" in rows:
                show(f"\nWhat tuning picked:\n{plain_table(choices_table(outcomes))}")
    if failures or lost:
        raise MIMLError(f"{failure_line(failures)} {lost}")
    shown = make_entries(
        experiment, [*asked, REFERENCE], parameters(arguments), r=arguments.r, c=arguments.c
    )
    return drawing(
        "results", "of_comparison", experiment, shown, arguments.measure, arguments.against
    )


def _show_comparison(rows: pd.DataFrame, experiment: Experiment, entries: Sequence[Entry]) -> None:
    show(f"{describe_experiment(experiment)}\n")
    show(
        plain_table(
            quality_table(rows, PAPER_MEASURES, len(experiment.splits)).merge(time_table(rows))
        )
    )
    show(f"\nMean ± deviation over the folds; {BEST_MARK} is the best. Times include distances.")
    whole = rows[rows.groupby("algorithm")["fold"].transform("size") == len(experiment.splits)]
    for note in (
        describe_parameters(entries),
        prior_note(no_better_than_prior(whole, PAPER_MEASURES)),
    ):
        if note:
            show(note)
    _note_unranked(rows)


def reproduce(arguments: Namespace) -> None:
    for key in arguments.only or ():
        require_choice("section", key, SECTIONS)
    sections = [SECTIONS[key] for key in arguments.only or SECTIONS]
    with progress_bar():
        names = dict.fromkeys(name for section in sections for name in section.datasets)
        reproducer = Reproducer({name: from_catalog(name) for name in names})
    if arguments.markdown:
        use_utf8()
    as_text = markdown_table if arguments.markdown else plain_table
    for section in sections:
        with progress_bar():
            for run in steps(section.runs, section.title):
                reproducer.compute(run)
        found = section.judgement(reproducer)
        parts = [
            f"## {section.title}" if arguments.markdown else section.title,
            f"The paper's claim: {section.claim} {found.verdict} here. {found.reason}",
            as_text(section.table(reproducer)),
            " ".join([f"Published figures: {section.paper}.", *section.notes]),
        ]
        if section.context:
            sentence, table = section.context(reproducer)
            parts += [sentence, as_text(table)]
        show("\n\n".join(parts) + "\n")
    if reproducer.workspace.disk_fault:
        complain("note", reproducer.workspace.disk_fault)
