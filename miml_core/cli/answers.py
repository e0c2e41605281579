"""The commands that give answers about single bags: predict and audit."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

import pandas as pd

from miml_core._runtime.dashboard import Drawing, drawing
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core.cli import complain
from miml_core.cli.data import catalog_name, load, read_options
from miml_core.cli.output import check_outputs, plain_table, print_csv, save_table, show, show_top
from miml_core.cli.running import (
    bags_named,
    experiment_on,
    long_work,
    parameters,
    save_folds_if_asked,
)
from miml_core.datasets.dataset import MODEL, PERSON, Dataset
from miml_core.evaluation.entries import make_entry
from miml_core.evaluation.fold_results import outcome_rows
from miml_core.evaluation.measures import PAPER_MEASURES
from miml_core.io.label_changes import read_label_changes
from miml_core.io.reading import read_dataset
from miml_core.io.writing.exports import write_dataset
from miml_core.labelling import doubtful_labels as suspects
from miml_core.labelling.choice import labeller_for, with_choices_saved
from miml_core.labelling.decisions import changed_ids
from miml_core.labelling.describing import describe_model, describe_quality, model_card
from miml_core.labelling.labeller import release_note
from miml_core.labelling.predictions import (
    Predictions,
    answers_of,
    fixed_by,
    held_back,
    unlabelled_part,
)
from miml_core.labelling.trust import Promise, needs_check, promise, require_precision
from miml_core.reporting.numbers import counted, fixed
from miml_core.reporting.tables import quality_table
from miml_core.reporting.words import describe_experiment, describe_parameters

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


def predict(arguments: Namespace) -> Drawing | None:
    if arguments.trial and (arguments.new or arguments.save):
        raise MIMLError("--trial labels a part of the set itself, and takes no NEW or --save.")
    if arguments.save and not arguments.save.lower().endswith(".miml"):
        raise MIMLError("--save writes a .miml file. For the predictions, use --output.")
    if arguments.precision is not None:
        require_precision(arguments.precision)
    data = _training_set(arguments)
    arguments.seed = data.presets.seed if arguments.seed is None else arguments.seed
    experiment = experiment_on(data, arguments, leaves_out=False)
    options = {k: v for k, v in read_options(arguments).items() if k in _FOR_NEW_BAGS_TOO}
    with long_work():
        new = read_dataset(*arguments.new, like=data, **options) if arguments.new else None
    check_outputs(arguments)
    given = vars(arguments)
    if arguments.trial:
        experiment, new = held_back(experiment)
        given = given | {"generator": new.generator}
    if new is None and (data.n_unlabelled or arguments.html or not arguments.save):
        new = unlabelled_part(data)
    with long_work():
        settled = fixed_by(new or data, given)
        labeller = labeller_for(experiment, arguments.algorithm, parameters(arguments), settled)
    save_folds_if_asked(labeller.experiment, arguments)
    if arguments.save:
        with long_work():
            whole = experiment.data if arguments.sample else data
            saved = with_choices_saved(whole, labeller.experiment, labeller.entry)
        _save_set(saved, arguments)
    for note in filter(None, [release_note(data)]):
        complain("note", note)
    if new is None:
        show(describe_model(labeller))
        return None
    shown = bags_named(new, arguments.show or [])
    with long_work():
        found = answers_of(labeller, new)
        made = None if arguments.precision is None else promise(found, arguments.precision)
    _answer(found, made, arguments)
    return drawing("bags", "of_predictions", found, made, shown)


def _answer(found: Predictions, made: Promise | None, arguments: Namespace) -> None:
    labeller = found.labeller
    with long_work():
        told = [describe_model(labeller)]
        if not arguments.csv or labeller.n_candidates > 1:
            told.append(describe_quality(labeller))
    _say_first(found.caution, arguments)
    for note in found.notes:
        complain("note", note)
    _say_first(" ".join(told), arguments)
    if made:
        way = " Make the check on the Predict page of `miml app`." if needs_check(found) else ""
        _say_first(made.sentence + way, arguments)
    if _written(table := found.table(made), arguments, partial(model_card, labeller, made)):
        return
    if not labeller.fault:
        by_label = labeller.label_report().round(2)
        show(f"Quality on {describe_experiment(labeller.experiment)}")
        show(f"{describe_parameters([labeller.entry])}\n")
        rows = outcome_rows(labeller.held_out, [labeller.entry])
        show(plain_table(quality_table(rows, PAPER_MEASURES)))
        by_label = by_label.merge(found.counts(made)) if made else by_label
        show_top("By label", by_label, "--output FILE.xlsx")
    shown = table[["bag", "labels", *["accepted"] * bool(made)]].assign(
        certainty=table["certainty"].map(lambda share: fixed(share, 2)),
        unusual=table["unusual"].map({True: "yes", False: ""}),
    )
    show_top(f"{counted(len(table), 'bag')}, least certain first", shown)


def _say_first(caution: str, arguments: Namespace) -> None:
    """Above the results, or on standard error where those are for a program."""
    if caution and arguments.csv:
        complain("note", caution)
    elif caution:
        show(f"{caution}\n")


def _written(
    table: pd.DataFrame, arguments: Namespace, about: Callable[[], list[pd.DataFrame]] = list
) -> bool:
    """Whether the table went to standard output, where nothing else may go then."""
    if arguments.output:
        with long_work():
            save_table(table, arguments.output, about)
        complain("note", f"wrote {arguments.output}")
    if arguments.csv:
        print_csv(table)
    return bool(arguments.csv)


def _apply(data: Dataset, arguments: Namespace) -> None:
    changes = read_label_changes(arguments.apply, data)
    changed = data.relabelled(changes[PERSON]).relabelled(changes[MODEL], MODEL)
    _save_set(changed, arguments)
    count = len(changed_ids(data, changed))
    show(f"The labels of {count:,} of the {len(data):,} bags are changed.")
    if changes[MODEL]:
        show(
            f"{counted(len(changes[MODEL]), 'row')} hold a model's labels. Those of unlabelled "
            "bags are kept as such, and never learned from. If you have checked every row, rename "
            "the column labels to suggested."
        )


def audit(arguments: Namespace) -> None:
    if bool(arguments.apply) != bool(arguments.save):
        raise MIMLError("--apply and --save go together: the changes, and where the new set goes.")
    if arguments.apply:
        _apply(load(arguments), arguments)
        return
    data = load(arguments)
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
        show_top(title, contradicted)
    ids, names = found.data.bag_ids, found.data.labels_of
    pairs = [
        (ids[a], "; ".join(names(a)), ids[b], "; ".join(names(b))) for a, b, _ in found.duplicates
    ]
    if pairs:
        columns = ["bag", "labels", "other bag", "its labels"]
        show_top("Near-duplicates whose labels differ", pd.DataFrame(pairs, columns=columns))
    else:
        show("\nNo near-duplicates have different labels.")
