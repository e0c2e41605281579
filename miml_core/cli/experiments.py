"""The commands that cross-validate: sweep, compare and reproduce."""

import sys
from argparse import Namespace
from collections.abc import Sequence

import pandas as pd

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core.cli import complain
from miml_core.cli.data import from_catalog, load
from miml_core.cli.output import markdown_table, plain_table, progress_bar, show
from miml_core.cli.running import check_jobs, cluster, experiment_on, save_folds
from miml_core.cli.running import parameters as _parameters
from miml_core.cli.running import warn_if_long as _warn_if_long
from miml_core.evaluation.comparison import Comparison, failure_line, outcome_rows, without_failed
from miml_core.evaluation.cost import comparison_seconds, sweep_seconds
from miml_core.evaluation.entries import Entry, make_entries
from miml_core.evaluation.experiment import Experiment
from miml_core.evaluation.fold_report import fold_table
from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES
from miml_core.evaluation.significance import no_better_than_prior
from miml_core.evaluation.sweeps import Sweep, best_cell, summarize_sweep
from miml_core.models.registry import REFERENCE, title_of
from miml_core.papers.lab import Lab
from miml_core.papers.sections import SECTIONS
from miml_core.reporting.numbers import fixed
from miml_core.reporting.tables import BEST_MARK, quality_table, time_table
from miml_core.reporting.words import (
    describe_experiment,
    describe_parameters,
    prior_note,
    unranked_note,
)


def _experiment(arguments: Namespace) -> Experiment:
    experiment = experiment_on(load(arguments), arguments)
    if arguments.save_folds:
        save_folds(fold_table(experiment), arguments.save_folds)
    return experiment


def _print_csv(rows: pd.DataFrame, arguments: Namespace, experiment: Experiment) -> None:
    if arguments.sample is not None:
        complain("note", f"these rows are of {experiment.data.name}.")
    rows.to_csv(sys.stdout, index=False, lineterminator="\n")


def _note_unranked(one_run: pd.DataFrame) -> None:
    first_repeat = one_run[one_run["repeat"] == 1] if "repeat" in one_run else one_run
    if count := first_repeat["unranked_bags"].sum():
        show(unranked_note(count))


def sweep(arguments: Namespace) -> None:
    experiment = _experiment(arguments)
    plan = Sweep.plan(
        experiment, arguments.r, arguments.c, arguments.algorithm, _parameters(arguments)
    )
    _warn_if_long(sweep_seconds(plan))
    with progress_bar() as progress:
        rows = pd.concat(plan.folds(progress)).sort_values(["r", "c", "fold"])
    if arguments.csv:
        _print_csv(rows, arguments, experiment)
        return
    summary = summarize_sweep(rows)
    table = summary[["r", "c"]].astype(str)
    for measure in PAPER_MEASURES:
        table[MEASURES[measure].heading] = summary[measure].map(fixed)
    show(f"{title_of(arguments.algorithm)} on {describe_experiment(experiment)}\n")
    show(plain_table(table))
    if (best := best_cell(summary, "average_precision")) is not None:
        show(
            f"\nBest average precision: {fixed(best['average_precision'])} at r = {best['r']:.0f}, "
            f"c = {best['c']:.0f}. Picking it on these same folds is optimistic."
        )
    _note_unranked(rows.drop_duplicates("fold"))


def compare(arguments: Namespace) -> None:
    check_jobs(arguments)
    experiment, asked = _experiment(arguments), list(arguments.algorithms)
    # A table for reading gets the reference row; a program gets only the rows that it asked for.
    names = asked + [REFERENCE] * bool(asked and not arguments.csv)
    entries = make_entries(experiment, names, _parameters(arguments), r=arguments.r, c=arguments.c)
    comparison = Comparison(experiment)
    _warn_if_long(comparison_seconds(comparison, entries))
    with cluster(arguments.scheduler), progress_bar() as progress:
        results = list(comparison.run(entries, arguments.jobs, progress))
    outcomes, failures = without_failed(results, entries)

    if not failures.keys() >= set(asked):
        rows = outcome_rows(outcomes, entries)
        if arguments.csv:
            _print_csv(rows, arguments, experiment)
        else:
            _show_comparison(rows, experiment, entries)
    if failures:
        raise MIMLError(failure_line(failures))


def _show_comparison(rows: pd.DataFrame, experiment: Experiment, entries: Sequence[Entry]) -> None:
    show(f"{describe_experiment(experiment)}\n")
    show(plain_table(quality_table(rows, PAPER_MEASURES).merge(time_table(rows))))
    show(f"\nMean ± deviation over the folds; {BEST_MARK} is the best. Times include distances.")
    for note in (
        describe_parameters(entries),
        prior_note(no_better_than_prior(rows, PAPER_MEASURES)),
    ):
        if note:
            show(note)
    _note_unranked(rows.drop_duplicates("fold"))


def reproduce(arguments: Namespace) -> None:
    for key in arguments.only or ():
        require_choice("section", key, SECTIONS)
    sections = [SECTIONS[key] for key in arguments.only or SECTIONS]
    with progress_bar() as progress:
        names = dict.fromkeys(name for section in sections for name in section.datasets)
        lab = Lab({name: from_catalog(name, progress) for name in names})
    as_text = markdown_table if arguments.markdown else plain_table
    for section in sections:
        with progress_bar() as progress:
            list(lab.compute(section.runs, progress))
        parts = [
            f"## {section.title}" if arguments.markdown else section.title,
            as_text(section.table(lab)),
            " ".join([f"Published figures: {section.paper}.", *section.notes]),
        ]
        if section.context:
            sentence, table = section.context(lab)
            parts += [sentence, as_text(table)]
        show("\n\n".join(parts) + "\n")
    if lab.workspace.disk_fault:
        complain("note", lab.workspace.disk_fault)
