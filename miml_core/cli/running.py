"""Turns the flags that all cross-validating commands share into an experiment and its workers."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from typing import Any

from miml_core._runtime.errors import MIMLError, require_count
from miml_core._runtime.parallel import Workers
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.workspace import Workspace
from miml_core.cli import complain
from miml_core.cli.cluster import cluster_at
from miml_core.cli.data import load
from miml_core.cli.output import check_outputs, save_table
from miml_core.cli.progress import progress_bar
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.experiment import Experiment, Overrides, Settings
from miml_core.evaluation.protocol.fold_report import (
    copies_note,
    fold_table,
    group_warning,
    subsample_note,
    unlabelled_note,
)
from miml_core.models.registry import parameter_of


def settings_in(arguments: Namespace) -> dict[str, Any]:
    return {setting.name: getattr(arguments, setting.name) for setting in fields(Settings)}


def experiment_on(
    data: Dataset,
    arguments: Namespace,
    workspace: Workspace | None = None,
    *,
    leaves_out: bool = True,
) -> Experiment:
    """Make the experiment that the flags describe, and print what a user should know about it.

    `leaves_out` is false for a command that labels the unlabelled bags, and has no note on them.
    """
    whole = data
    if arguments.sample is not None:
        data = data.sample(arguments.sample, arguments.seed)
    workspace = arguments.workspace or workspace
    experiment = Experiment(data, **settings_in(arguments), workspace=workspace)
    check_outputs(arguments)  # again, since the folds may have come from a file
    if arguments.folds is None and (note := subsample_note(whole, data)):
        complain("note", note)
    if leaves_out and (note := unlabelled_note(experiment)):
        complain("note", note)
    if warning := group_warning(experiment):
        complain("note", f"{warning} Use --split grouped.")
    if note := copies_note(experiment):
        complain("note", note)
    return experiment


def save_folds_if_asked(experiment: Experiment, arguments: Namespace) -> None:
    if arguments.save_folds:
        save_table(fold_table(experiment), arguments.save_folds)


def loaded_experiment(arguments: Namespace) -> Experiment:
    experiment = experiment_on(load(arguments), arguments)
    save_folds_if_asked(experiment, arguments)
    return experiment


def bags_named(data: Dataset, ids: Sequence[str]) -> list[int]:
    found = [data.find(typed) for typed in ids]
    if None in found:
        typed = ids[found.index(None)]
        raise MIMLError(f"No bag in use has the id {typed!r}. Ids look like {data.bag_ids[0]!r}.")
    return [bag for bag in dict.fromkeys(found) if bag is not None]


def check_jobs(arguments: Namespace) -> None:
    if arguments.jobs != -1:
        require_count("--jobs", arguments.jobs, 1)


def parameters(arguments: Namespace) -> Overrides:
    by_owner: dict[str, dict[str, Any]] = {}
    for owner, name, value in arguments.set:
        by_owner.setdefault(owner, {})[name] = parameter_of(owner, name).parse(value)
    return by_owner


def long_work(check: Progress = silent) -> AbstractContextManager[None]:
    """Show the progress of the work in a `with` block, and advise on it if it proves long."""
    return progress_bar("--sample N or --summarize K makes it shorter.", check)


@contextmanager
def folds_at_work(arguments: Namespace) -> Iterator[int | Workers]:
    """Show progress, and give the workers for the folds: the named cluster, or a number of jobs."""
    with (
        cluster_at(arguments.scheduler) as cluster,
        long_work(cluster.check if cluster else silent),
    ):
        yield cluster.workers if cluster else arguments.jobs
