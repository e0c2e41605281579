"""The commands that cross-validate: sweep, compare and reproduce."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import pandas as pd
from joblib import parallel_config

from miml_core._runtime.errors import MIMLError, require_choice, require_count
from miml_core.cli import complain
from miml_core.cli.data import from_catalog, load
from miml_core.cli.output import markdown_table, plain_table, progress_bar, show
from miml_core.evaluation.comparison import Comparison, Failure, Outcome, make_entries, outcome_rows
from miml_core.evaluation.cost import comparison_seconds, sweep_seconds
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES
from miml_core.evaluation.sweeps import Sweep, best_cell, summarize_sweep
from miml_core.models.registry import title_of
from miml_core.papers.lab import Lab
from miml_core.papers.sections import SECTIONS
from miml_core.reporting.tables import (
    BEST_MARK,
    duration,
    quality_table,
    time_table,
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


def _print_csv(rows: pd.DataFrame) -> None:
    rows.to_csv(sys.stdout, index=False, lineterminator="\n")


def _note_unranked(one_run: pd.DataFrame) -> None:
    if count := one_run["unranked_bags"].sum():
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
        _print_csv(rows)
        return
    summary = summarize_sweep(rows)
    table = summary[["r", "c"]].astype(str)
    for metric in PAPER_MEASURES:
        table[MEASURES[metric].heading] = summary[metric].map("{:.3f}".format)
    show(f"{title_of(arguments.algorithm)} on {experiment.data.name}: {experiment.describe()}\n")
    show(plain_table(table))
    if (best := best_cell(summary, "average_precision")) is not None:
        show(
            f"\nBest average precision: {best['average_precision']:.3f} at r = {best['r']:.0f}, "
            f"c = {best['c']:.0f}. Picking it on these same folds is optimistic."
        )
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
    experiment = _experiment(arguments)
    entries = make_entries(
        experiment, arguments.algorithms, _parameters(arguments), r=arguments.r, c=arguments.c
    )
    comparison = Comparison(experiment)
    _warn_if_long(comparison_seconds(comparison, entries))
    outcomes: list[Outcome] = []
    failures: dict[str, str] = {}
    cluster = _cluster(arguments.scheduler) if arguments.scheduler else nullcontext()
    with cluster, progress_bar() as progress:
        for result in comparison.run(entries, arguments.jobs):
            if isinstance(result, Failure):
                failures.setdefault(result.entry.name, result.message)
            else:
                outcomes.append(result)
                progress("Comparing", len(outcomes) / len(entries) / len(experiment.splits))

    rows = outcome_rows((one for one in outcomes if one.entry.name not in failures), entries)
    if len(rows) and arguments.csv:
        _print_csv(rows)
    elif len(rows):
        show(f"{experiment.data.name}: {experiment.describe()}\n")
        show(plain_table(quality_table(rows, PAPER_MEASURES).merge(time_table(rows))))
        show(
            f"\nMean ± deviation over the folds; {BEST_MARK} is the best. Times include distances."
        )
        _note_unranked(rows.drop_duplicates("fold"))
    if failures:
        raise MIMLError(_failure_line([e.name for e in entries if e.name in failures], failures))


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
    for section in sections:
        with progress_bar() as progress:
            for job, share in lab.run(section.jobs):
                progress(f"{title_of(job.algorithm)} on {job.dataset}", share)
            table = section.table(lab)
        body = markdown_table(table) if arguments.markdown else plain_table(table)
        heading = f"## {section.title}" if arguments.markdown else section.title
        notes = " ".join([f"Published figures: {section.paper}.", *section.notes])
        show(f"{heading}\n\n{body}\n\n{notes}\n")
