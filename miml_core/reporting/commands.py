"""The `miml` command that repeats a run."""

import csv
import shlex
from collections.abc import Sequence
from io import StringIO

from miml_core.evaluation.comparison import Entry
from miml_core.evaluation.experiment import Experiment, Values
from miml_core.evaluation.sweeps import Sweep
from miml_core.io.options import ReadOptions
from miml_core.models.registry import METRIC_SUFFIX


def command_flags(options: ReadOptions) -> list[str]:
    """The flags that make the command read files in the same way."""
    flags = []
    for name, value in vars(options).items():
        if isinstance(value, tuple):
            row = StringIO()
            csv.writer(row, lineterminator="").writerow(value)
            value = row.getvalue()
        if value is not None:
            flags.append(f"--{name.replace('_', '-')}={value}")
    return flags


def _changed(experiment: Experiment, owner: str, values: Values | None) -> list[str]:
    usual = dict(experiment.values(owner))
    return [f"{owner}.{name}={value}" for name, value in values or () if value != usual[name]]


def _command(start: Sequence[str], experiment: Experiment, assignments: list[str]) -> str:
    words = ["miml", *start]
    for name, value in vars(experiment.settings).items():
        words += [f"--{name}", str(value)]
    for assignment in dict.fromkeys(assignments):
        words += ["--set", assignment]
    return shlex.join(words)


def compare_command(data: Sequence[str], experiment: Experiment, entries: Sequence[Entry]) -> str:
    """`data` holds the words that name the set on the command line."""
    assignments = []
    for entry in entries:
        assignments += _changed(experiment, entry.algorithm, entry.values)
        assignments += _changed(experiment, "metric", entry.metric)
    names = ",".join(entry.name for entry in entries)
    return _command(["compare", *data, "--algorithms", names], experiment, assignments)


def sweep_command(data: Sequence[str], sweep: Sweep) -> str:
    experiment = sweep.experiment
    name = sweep.algorithm + (METRIC_SUFFIX if sweep.metric else "")
    grid = ["--r", ",".join(map(str, sweep.r)), "--c", ",".join(map(str, sweep.c))]
    assignments = _changed(experiment, sweep.algorithm, sweep.values)
    assignments += _changed(experiment, "metric", sweep.metric)
    return _command(["sweep", *data, "--algorithm", name, *grid], experiment, assignments)
