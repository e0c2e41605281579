"""The commands that give answers about single bags: predict and audit."""

from argparse import Namespace

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core.cli import complain
from miml_core.cli.data import catalog_name, load, read_options
from miml_core.cli.output import check_outputs, plain_table, print_csv, save_table, show
from miml_core.cli.running import (
    experiment_on,
    long_work,
    parameters,
    save_folds_if_asked,
)
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import make_entry
from miml_core.evaluation.measures import PAPER_MEASURES
from miml_core.evaluation.outcomes import outcome_rows
from miml_core.io.label_changes import read_label_changes
from miml_core.io.reading import read_dataset
from miml_core.io.writing.exports import write_dataset
from miml_core.labelling import doubtful_labels as suspects
from miml_core.labelling.predictions import (
    calibrated_entry,
    label_bags,
    unlabelled_part,
    with_choices_saved,
)
from miml_core.models.registry import REFERENCE
from miml_core.reporting.numbers import counted, fixed
from miml_core.reporting.tables import quality_table
from miml_core.reporting.words import describe_experiment, describe_parameters

_ROWS_SHOWN = 20
_FOR_NEW_BAGS_TOO = (
    *("bag_column", "text_columns", "separator", "decimal", "missing"),
    *("bags_variable", "instances_in"),
)


def _save_set(data: Dataset, arguments: Namespace) -> None:
    for path in write_dataset(data, typed_path(arguments.save)):
        complain("note", f"wrote {path}")


def _training_set(arguments: Namespace) -> Dataset:
    """With a catalog set, the reading options are all for the new bags."""
    if catalog_name(arguments) and arguments.new:
        return load(Namespace(**vars(arguments) | dict.fromkeys(_FOR_NEW_BAGS_TOO)))
    return load(arguments)


def predict(arguments: Namespace) -> None:
    if arguments.save and not arguments.save.lower().endswith(".miml"):
        raise MIMLError("--save writes a .miml file. For the predictions, use --output.")
    data = _training_set(arguments)
    arguments.seed = data.presets.seed if arguments.seed is None else arguments.seed
    experiment = experiment_on(data, arguments, fit_to_size=True, leaves_out=False)
    entry = calibrated_entry(experiment, arguments.algorithm, parameters(arguments))
    options = {k: v for k, v in read_options(arguments).items() if k in _FOR_NEW_BAGS_TOO}
    with long_work():
        new = read_dataset(*arguments.new, like=data, **options) if arguments.new else None
    check_outputs(arguments)
    save_folds_if_asked(experiment, arguments)
    if arguments.save:
        _save_set(
            with_choices_saved(experiment.data if arguments.sample else data, experiment, entry),
            arguments,
        )
        if not (arguments.new or data.n_unlabelled):
            return
    with long_work():
        found = label_bags(experiment, entry, unlabelled_part(data) if new is None else new)
    _say_first(found.caution, arguments)
    for note in found.notes:
        complain("note", note)
    if _written(table := found.table(), arguments):
        return
    entries, comparison = [entry, make_entry(experiment, REFERENCE)], Comparison(experiment)
    with long_work():
        rows = outcome_rows(comparison.complete(entries), entries)
    show(f"Quality on {describe_experiment(experiment)}\n{describe_parameters([entry])}\n")
    show(plain_table(quality_table(rows, PAPER_MEASURES)))
    shown = table[["bag", "labels"]].assign(
        certainty=table["certainty"].map(lambda share: fixed(share, 2)),
        unusual=table["unusual"].map({True: "yes", False: ""}),
    )
    _show_top(f"{counted(len(table), 'bag')}, least certain first", shown)


def _say_first(caution: str, arguments: Namespace) -> None:
    """Above the results, or on standard error where those are for a program."""
    if caution and arguments.csv:
        complain("note", caution)
    elif caution:
        show(f"{caution}\n")


def _written(table: pd.DataFrame, arguments: Namespace) -> bool:
    """Whether the table went to standard output, where nothing else may go then."""
    if arguments.output:
        save_table(table, arguments.output)
        complain("note", f"wrote {arguments.output}")
    if arguments.csv:
        print_csv(table)
    return bool(arguments.csv)


def _show_top(title: str, table: pd.DataFrame) -> None:
    show(f"\n{title}:\n{plain_table(table.head(_ROWS_SHOWN).rename(columns=str.capitalize))}")
    if len(table) > _ROWS_SHOWN:
        show(f"and {len(table) - _ROWS_SHOWN:,} more; --csv or --output FILE gives all.")


def audit(arguments: Namespace) -> None:
    if bool(arguments.apply) != bool(arguments.save):
        raise MIMLError("--apply and --save go together: the changes, and where the new set goes.")
    data = load(arguments)
    if arguments.apply:
        changed = data.relabelled(read_label_changes(arguments.apply, data))
        _save_set(changed, arguments)
        count = (changed.labels != data.labels).any(axis=1).sum()
        show(f"The labels of {count:,} of the {len(data):,} bags are changed.")
        return
    experiment = suspects.testing_every_bag(experiment_on(data, arguments))
    entry = make_entry(experiment, arguments.algorithm, parameters(arguments))
    save_folds_if_asked(experiment, arguments)
    with long_work():
        found = suspects.audit(experiment, entry)
    _say_first(found.caution, arguments)
    if _written(table := found.table(), arguments):
        return
    show(f"{describe_experiment(experiment)}; {found.method}. {describe_parameters([entry])}")
    shown = table.drop(columns="duplicates").assign(doubt=table["doubt"].map(lambda d: fixed(d, 2)))
    contradicted = shown[shown["given"] != shown["suggested"]]
    if not found.caution:
        title = f"Bags whose labels the others contradict ({len(contradicted):,}), likeliest first"
        _show_top(title, contradicted)
    ids, names = found.data.bag_ids, found.data.labels_of
    pairs = [
        (ids[a], "; ".join(names(a)), ids[b], "; ".join(names(b))) for a, b, _ in found.duplicates
    ]
    if pairs:
        columns = ["bag", "labels", "other bag", "its labels"]
        _show_top("Near-duplicates whose labels differ", pd.DataFrame(pairs, columns=columns))
    else:
        show("\nNo near-duplicates have different labels.")
