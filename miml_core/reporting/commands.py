"""The `miml` command that repeats a run."""

import csv
from collections.abc import Sequence
from io import StringIO

from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import NEIGHBOR_COUNTS, Experiment, Overrides
from miml_core.evaluation.sweeps import Sweep, unswept
from miml_core.io.options import ReadOptions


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


def _protocol_flags(experiment: Experiment, entries: Sequence[Entry]) -> list[str]:
    """All settings, and the parameters that differ from the command's own defaults."""
    # Published folds have no split, and on a set without groups a random one goes without saying.
    has_own_split = experiment.data.groups is not None or experiment.data.presets.split is not None
    implied: dict[str, tuple[object, ...]] = {
        "split": (None, None if has_own_split else "random"),
        "repeats": (1,),
    }
    presets = experiment.data.presets
    implied |= {name: (0,) for name in ("summarize", "dimensions") if not getattr(presets, name)}
    flags = {
        f"--{name}": str(value)
        for name, value in vars(experiment.settings).items()
        if value not in implied.get(name, ())
    }
    as_command = experiment.changed(fit_to_size=False)
    assignments = {
        f"{owner}.{name}={value}": None
        for entry in entries
        for owner, values in entry.values.items()
        for name, value in values.items()
        if value != as_command.values(owner)[name]
    }
    return [
        word for pair in [*flags.items(), *(("--set", a) for a in assignments)] for word in pair
    ]


def compare_command(
    data: Sequence[str], experiment: Experiment, entries: Sequence[Entry]
) -> list[str]:
    """`data` holds the words that name the set on the command line."""
    names = ",".join(entry.name for entry in entries)
    return ["miml", "compare", *data, "--algorithms", names, *_protocol_flags(experiment, entries)]


def rank_command(
    data: Sequence[str],
    algorithms: Sequence[str],
    measure: str,
    parameters: Overrides | None = None,
    **settings: object,
) -> list[str]:
    """`data` has one word per set. Settings that are None are left to each set's preset."""
    given = {f"--{name}": str(value) for name, value in settings.items() if value is not None}
    flags = {"--algorithms": ",".join(algorithms), "--measure": measure} | given
    chosen = [
        ("--set", f"{owner}.{name}={value}")
        for owner, values in (parameters or {}).items()
        for name, value in values.items()
    ]
    return ["miml", "rank", *data, *(word for pair in [*flags.items(), *chosen] for word in pair)]


def sweep_command(data: Sequence[str], sweep: Sweep) -> list[str]:
    values = {name: ",".join(map(str, own)) for name, own in sweep.grid.items()}
    if tuple(values) == NEIGHBOR_COUNTS:
        grid = ["--r", values["r"], "--c", values["c"]]
    else:
        grid = [word for name, own in values.items() for word in ("--grid", f"{name}={own}")]
    protocol = _protocol_flags(sweep.experiment, [unswept(sweep)])
    return ["miml", "sweep", *data, "--algorithm", sweep.entry.name, *grid, *protocol]
