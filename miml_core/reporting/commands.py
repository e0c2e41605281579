"""The `miml` command that repeats a run."""

import csv
from collections.abc import Collection, Sequence
from io import StringIO
from typing import TYPE_CHECKING

from miml_core.evaluation.entries import Entry
from miml_core.evaluation.experiment import NEIGHBOR_COUNTS, Experiment, Overrides
from miml_core.evaluation.sweeps import Sweep, unswept
from miml_core.io.options import ReadOptions

if TYPE_CHECKING:
    from miml_core.explain.side_by_side import SideBySide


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


def _assignments(parameters: Overrides | None) -> list[str]:
    pairs = ((owner, *pair) for owner, own in (parameters or {}).items() for pair in own.items())
    return [word for owner, name, value in pairs for word in ("--set", f"{owner}.{name}={value}")]


def _flags(**values: object) -> list[str]:
    """A value that starts with a dash would pass for a flag if it stood alone."""
    pairs = (
        (f"--{name}", str(one))
        for name, own in values.items()
        for one in (own if isinstance(own, list) else [own])
        if one is not None
    )
    return [word for pair in pairs for word in (["=".join(pair)] if pair[1][:1] == "-" else pair)]


def _protocol_flags(
    experiment: Experiment, entries: Sequence[Entry], left_out: Collection[str] = ()
) -> list[str]:
    """All settings, and the parameters that differ from the command's own defaults."""
    # Published folds have no split, and on a set without groups a random one goes without saying.
    has_own_split = experiment.data.groups is not None or experiment.data.presets.split is not None
    implied: dict[str, tuple[object, ...]] = {
        "split": (None, None if has_own_split else "random"),
        "repeats": (1,),
    }
    presets = experiment.data.presets
    implied |= {name: (0,) for name in ("summarize", "dimensions") if not getattr(presets, name)}
    settings = {
        name: value
        for name, value in vars(experiment.settings).items()
        if value not in implied.get(name, ()) and name not in left_out
    }
    changed = {
        owner: {name: one for name, one in own.items() if one != experiment.values(owner)[name]}
        for entry in entries
        for owner, own in entry.values.items()
    }
    return _flags(**settings) + _assignments(changed)


def compare_command(
    data: Sequence[str], experiment: Experiment, entries: Sequence[Entry], **shown: str | None
) -> list[str]:
    """`data` holds the words that name the set on the command line, and `shown` further flags."""
    flags = _flags(algorithms=",".join(entry.name for entry in entries), **shown)
    return ["miml", "compare", *data, *flags, *_protocol_flags(experiment, entries)]


def rank_command(
    data: Sequence[str],
    algorithms: Sequence[str],
    measure: str,
    parameters: Overrides | None = None,
    **settings: object,
) -> list[str]:
    """`data` has one word per set. Settings that are None are left to each set's preset."""
    flags = _flags(algorithms=",".join(algorithms), measure=measure, **settings)
    return ["miml", "rank", *data, *flags, *_assignments(parameters)]


def sweep_command(data: Sequence[str], sweep: Sweep) -> list[str]:
    values = {name: ",".join(map(str, own)) for name, own in sweep.grid.items()}
    algorithm = values.pop("algorithm") if next(iter(values)) == "algorithm" else sweep.entry.name
    if tuple(values) == NEIGHBOR_COUNTS:
        grid = _flags(**values)
    else:
        grid = _flags(grid=[f"{name}={own}" for name, own in values.items()])
    protocol = _protocol_flags(sweep.experiment, [unswept(sweep)] * (not sweep.parts), sweep.grid)
    return [
        "miml",
        "sweep",
        *data,
        "--algorithm",
        algorithm,
        *grid,
        *protocol,
        *_assignments(sweep.fixed),
    ]


def neighbors_command(
    data: Sequence[str], view: "SideBySide", algorithm: str, **shown: object
) -> list[str]:
    """`shown` are the flags that pick the bags."""
    left, right = map(str, view.views)
    flags = _flags(left=left, right=right, algorithm=algorithm, fold=view.fold + 1, **shown)
    entries = [side.entry for side in view.sides.values()]
    return ["miml", "neighbors", *data, *flags, *_protocol_flags(view.experiment, entries)]


def predict_command(
    data: Sequence[str],
    experiment: Experiment,
    parameters: Overrides,
    open_to_choice: Collection[str],
    **flags: object,
) -> list[str]:
    """`data` names the training set and then the new bags."""
    protocol = _protocol_flags(experiment, [], open_to_choice)
    return ["miml", "predict", *data, *_flags(**flags), *protocol, *_assignments(parameters)]
