"""The commands that cross-validate: sweep, compare and reproduce."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import pandas as pd
from joblib import parallel_config

from miml_core._runtime.errors import MIMLError, require_choice, require_count
from miml_core.cli import complain
from miml_core.cli.data import from_catalog, load
from miml_core.cli.output import markdown_table, plain_table, progress_bar, show
from miml_core.evaluation.comparison import Comparison, Failure, Outcome, outcome_rows
from miml_core.evaluation.cost import comparison_seconds, sweep_seconds
from miml_core.evaluation.entries import Entry, make_entries
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.measures import PAPER_MEASURES
from miml_core.evaluation.significance import no_better_than_prior
from miml_core.evaluation.sweeps import best_cell, owner_of, plan_sweep, summarize_sweep
from miml_core.models.registry import REFERENCE, owners_in, parameter_of, title_of
from miml_core.papers.lab import Lab
from miml_core.papers.sections import SECTIONS
from miml_core.reporting.numbers import duration, fixed
from miml_core.reporting.tables import BEST_MARK, quality_table, sweep_table, time_table
from miml_core.reporting.words import (
    describe_experiment,
    describe_parameters,
    describe_setting,
    nested_note,
    prior_note,
    unranked_note,
)

_WORTH_A_WARNING_SECONDS = 20
_CONNECT_SECONDS = 10


def _experiment(arguments: Namespace) -> Experiment:
    data = load(arguments)
    if arguments.sample is not None:
        data = data.sample(arguments.sample, arguments.seed)
    return Experiment(data, arguments.scaling, arguments.distance, arguments.folds, arguments.seed)


def _parameters(arguments: Namespace) -> Overrides:
    parameters: dict[str, dict[str, Any]] = {}
    for owner, name, value in arguments.set:
        parameters.setdefault(owner, {})[name] = value
    return parameters


def _warn_if_long(seconds: float) -> None:
    if seconds > _WORTH_A_WARNING_SECONDS:
        complain("note", f"this takes roughly {duration(seconds)}; --sample N makes it shorter.")


def _print_csv(rows: pd.DataFrame, arguments: Namespace, experiment: Experiment) -> None:
    if arguments.sample is not None:
        complain("note", f"these rows are of {experiment.data.name}.")
    rows.to_csv(sys.stdout, index=False, lineterminator="\n")


def _note_unranked(one_run: pd.DataFrame) -> None:
    if count := one_run["unranked_bags"].sum():
        show(unranked_note(count))


def _grid(arguments: Namespace) -> dict[str, list[Any]]:
    grid = {}
    for swept, values in arguments.grid:
        owner, name = owner_of(swept, arguments.algorithm)
        if owner not in owners_in(arguments.algorithm):
            raise MIMLError(
                f"{swept} is no parameter of {arguments.algorithm}. Is +{owner} missing?"
            )
        parameter = parameter_of(owner, name)
        grid[swept if owner == "metric" else name] = [parameter.parse(value) for value in values]
    return grid


def sweep(arguments: Namespace) -> None:
    experiment, grid, measure = _experiment(arguments), _grid(arguments), "average_precision"
    plan = plan_sweep(
        experiment, arguments.algorithm, arguments.r, arguments.c, grid, _parameters(arguments)
    )
    comparison, nested = Comparison(experiment), [plan.nested(measure)] if arguments.nested else []
    _warn_if_long(sweep_seconds(plan) + comparison_seconds(comparison, nested))
    with progress_bar() as progress:
        # By setting, and within a setting by fold.
        rows = pd.concat(plan.folds(progress)).sort_index(kind="stable")
        notes = [nested_note(comparison.complete(nested, -1, progress), measure)] if nested else []
    if arguments.csv:
        _print_csv(rows, arguments, experiment)
        for note in notes:
            complain("note", note)
        return
    summary = summarize_sweep(rows)
    show(f"{title_of(arguments.algorithm)} on {describe_experiment(experiment)}\n")
    show(plain_table(sweep_table(summary, PAPER_MEASURES)))
    if best := best_cell(summary, measure):
        show(
            f"\nBest average precision: {fixed(best[measure])} at "
            f"{describe_setting(best, plan.grid)}. That setting was picked on the test folds, so "
            "its figure flatters; --nested gives a fair estimate."
        )
    for note in notes:
        show(note)
    _note_unranked(rows.drop_duplicates("fold"))


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise MIMLError(
            'Dask is an optional extra. In the project folder, run: pip install ".[dask]"'
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise MIMLError(f"No Dask scheduler answers at {address}: {error}") from error
    with client, parallel_config(backend="dask"):
        yield


def compare(arguments: Namespace) -> None:
    if arguments.jobs != -1:
        require_count("--jobs", arguments.jobs, 1)
    experiment, asked = _experiment(arguments), list(arguments.algorithms)
    # A table for reading gets the reference row; a program gets only the rows that it asked for.
    names = asked + [REFERENCE] * bool(asked and not arguments.csv)
    entries = make_entries(experiment, names, _parameters(arguments), r=arguments.r, c=arguments.c)
    comparison = Comparison(experiment)
    _warn_if_long(comparison_seconds(comparison, entries))
    cluster = _cluster(arguments.scheduler) if arguments.scheduler else nullcontext()
    with cluster, progress_bar() as progress:
        results = list(comparison.run(entries, arguments.jobs, progress))
    failures = {one.entry.name: one.message for one in results if isinstance(one, Failure)}
    outcomes = [r for r in results if isinstance(r, Outcome) and r.entry.name not in failures]

    if not failures.keys() >= set(asked):
        rows = outcome_rows(outcomes, entries)
        if arguments.csv:
            _print_csv(rows, arguments, experiment)
        else:
            _show_comparison(rows, experiment, entries)
    if failures:
        raise MIMLError(_failure_line([e.name for e in entries if e.name in failures], failures))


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


def _failure_line(names: list[str], messages: dict[str, str]) -> str:
    by_message: dict[str, list[str]] = {}
    for name in names:
        by_message.setdefault(messages[name], []).append(name)
    return " ".join(f"{', '.join(own)}: {message}" for message, own in by_message.items())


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
