"""The commands that look inside a model: neighbors and instances."""

from argparse import Namespace
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from miml_core._runtime.dashboard import Drawing, drawing
from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.progress import steps
from miml_core._runtime.workspace import Workspace
from miml_core.cli import complain
from miml_core.cli.data import load
from miml_core.cli.output import plain_table, print_csv, save_table, show, show_top
from miml_core.cli.running import (
    bags_named,
    experiment_on,
    loaded_experiment,
    long_work,
    parameters,
    save_folds_if_asked,
    settings_in,
)
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import make_entry
from miml_core.evaluation.experiment import Experiment
from miml_core.explain.agreement import whole_agreement
from miml_core.explain.atlas import atlas_of, atlas_table, hubs, lay_out
from miml_core.explain.instance_analysis import InstanceAnalysis, analyze_instances, answer_for
from miml_core.explain.neighbor_comparison import both_sides, with_counts
from miml_core.explain.side_by_side import SideBySide
from miml_core.explain.surroundings import Surroundings
from miml_core.explain.what_if import Answer, find_change, parse_instances
from miml_core.labelling.readiness import lacks_labels
from miml_core.models.instance_scores import describe_rule
from miml_core.models.registry import title_of
from miml_core.reporting.neighbors import (
    AGREEMENT,
    agreement_scope,
    agreement_verdict,
    change_note,
    instance_note,
    instances_in_words,
    layout_note,
    percent,
)
from miml_core.reporting.numbers import fixed
from miml_core.reporting.words import describe_experiment, describe_parameters

_NEAREST_SHOWN = 5
_HUBS, _TOP_INSTANCES, _LABELS_OF_A_BAG = 5, 3, 8
_NEIGHBOR_COLUMNS = {
    "metric": "View",
    "neighbor": "Neighbor",
    "neighbor_labels": "Labels",
    "distance": "Distance",
    "reference_rank": "Reference no.",
    "citer_rank": "Cites it as no.",
    "votes": "Votes",
    "other_rank": "Rank in the other view",
}


def _bag(data: Dataset, typed: str | None) -> int | None:
    return None if typed is None else bags_named(data, [typed])[0]


def _what_if(arguments: Namespace, data: Dataset, bag: int | None) -> tuple[list[int], int | None]:
    """The instances that are switched off, and the label that is to be flipped."""
    if arguments.without is None and arguments.flip is None:
        return [], None
    if bag is None:
        raise MIMLError("--without and --flip are about one bag. Name it with --bag.")
    off = parse_instances(arguments.without or "", data.sizes[bag])
    if arguments.flip is None:
        return off, None
    names = {name.casefold(): name for name in data.label_names}
    typed = arguments.flip.strip()
    name = typed if typed in data.label_names else names.get(typed.casefold(), typed)
    require_choice("label", name, data.label_names)
    return off, data.label_names.index(name)


def _what_if_notes(
    answers: Mapping[str, Answer], data: Dataset, bag: int, off: list[int], label: int | None
) -> list[str]:
    def predicted(answer: Answer, left_out: list[int]) -> str:
        [labels] = answer([np.delete(data.bags[bag], left_out, axis=0)])[1]
        return "; ".join(np.compress(labels, data.shown_labels)) or "no label"

    notes = []
    with long_work():
        for title, answer in answers.items():
            if off:
                notes.append(
                    f"{title}: without {instances_in_words(off)} it predicts "
                    f"{predicted(answer, off)}, and with all {predicted(answer, [])}."
                )
            if label is not None:
                change = find_change(answer, data.bags[bag], label)
                notes.append(f"{title}: {change_note(change, data.shown_labels[label])}")
    return notes


def _say(notes: list[str], arguments: Namespace) -> None:
    """Beside a CSV file, sentences go where the other notes do."""
    for note in notes * arguments.csv:
        complain("note", note)
    if notes and not arguments.csv:
        show("\n" + "\n".join(notes))


def _passage(data: Dataset, bag: int, instance: int) -> dict[str, str]:
    quote = data.media.quote(bag, instance)
    return {} if quote is None else {"Passage": quote}


def neighbors(arguments: Namespace) -> Drawing | None:
    whole = load(arguments)
    asked = whole.find(arguments.bag or "")
    if lacks_labels(whole) or (asked is not None and not whole.labelled[asked]):
        if arguments.html or arguments.workspace:
            raise MIMLError("A web page shows neighbors with their votes, so it needs labels.")
        _without_labels(whole, arguments)
        return None
    experiment, algorithm = experiment_on(whole, arguments), arguments.algorithm
    save_folds_if_asked(experiment, arguments)
    bag = _bag(experiment.data, arguments.bag)
    values = with_counts(parameters(arguments), algorithm, r=arguments.r, c=arguments.c)
    sides = arguments.left, arguments.right
    shown_bags = bags_named(experiment.data, arguments.show or []) if bag is None else [bag]
    fold = arguments.fold or _fold_that_tests(experiment, shown_bags)
    with long_work():
        view = both_sides(experiment, sides, fold, algorithm, values)
    data = view.ends[0].experiment.data
    off, label = _what_if(arguments, data, bag)
    notes = []
    if bag is not None and (off or label is not None):
        if not view.has_same_bags:
            raise MIMLError("--without and --flip need the same bags on both sides.")
        answers = {title: partial(side.answer, bag) for title, side in view.sides.items()}
        notes = _what_if_notes(answers, data, bag, off, label)
    draw = drawing("bags", "of_neighbors", view, shown_bags, off)
    if arguments.save_atlas:
        save_table(atlas_table(view, atlas_of(view)), arguments.save_atlas)
    if arguments.csv:
        is_whole = bag is None and arguments.fold is None
        print_csv(_every_neighbor(view) if is_whole else _neighbors_of(view, bag, off))
        _say(notes, arguments)
        return draw
    used = describe_parameters([side.entry for side in view.sides.values()])
    tested = "" if bag is None else f", tested on fold {fold}"
    show(f"{describe_experiment(experiment)}{tested}\n{used}\n")
    if bag is None:
        _summary(view)
    else:
        table = view.neighbor_table([bag], off)
        show(
            f"{'Test' if view.is_test(bag) else 'Training'} bag {view.data.bag_ids[bag]}"
            f"{f' without {instances_in_words(off)}' * bool(off)}: "
            f"{table['query_labels'][0] or 'no label'}\n"
        )
        table["distance"] = table["distance"].map("{:.4g}".format)
        shown = table.filter(_NEIGHBOR_COLUMNS).rename(columns=_NEIGHBOR_COLUMNS)
        show(plain_table(shown.astype(object).fillna("")))
        _say(notes, arguments)
    if arguments.save_atlas:
        layouts = atlas_of(view).layouts.items()
        show("\n" + "\n".join(f"{name}: {layout_note(layout)}" for name, layout in layouts))
    return draw


def _fold_that_tests(experiment: Experiment, bags: list[int]) -> int:
    """Give the first fold, from 1, that tests all of these bags; or else 1."""
    folds = enumerate(experiment.splits, 1)
    return next((fold for fold, split in folds if np.isin(bags, split.test).all()), 1)


def _neighbors_of(view: SideBySide, bag: int | None, off: list[int]) -> pd.DataFrame:
    return view.neighbor_table(view.test if bag is None else [bag], off).assign(fold=view.fold + 1)


def _every_neighbor(view: SideBySide) -> pd.DataFrame:
    with long_work():
        folds = steps(range(len(view.experiment.splits)), "Testing each fold")
        return pd.concat(_neighbors_of(view.on_fold(fold), None, []) for fold in folds)


def _without_labels(data: Dataset, arguments: Namespace) -> None:
    """Nothing can be learned or voted on, but every bag has its nearest."""
    around, bag = (
        Surroundings.of(data, Workspace(), **settings_in(arguments)),
        _bag(data, arguments.bag),
    )
    complain("note", "Without labels, these are the nearest bags under the Euclidean distance.")
    with long_work():
        table = around.table(arguments.r or _NEAREST_SHOWN)
        if arguments.save_atlas:
            atlas = lay_out({"euclidean": around}, around.workspace, arguments.seed)
            save_table(atlas_table(around, atlas), arguments.save_atlas)
    if bag is not None:
        table = table[table["bag"] == data.bag_ids[bag]]
    if arguments.csv:
        print_csv(table)
    else:
        nearest = table.groupby("bag", sort=False)["neighbor"].agg(", ".join)
        show_top("The nearest bags", nearest.reset_index(name="nearest"), "--csv")


def _summary(view: SideBySide) -> None:
    with long_work():
        whole = whole_agreement(view)
    rows = []
    for side in view.sides:
        found, top = whole.of_side(side), hubs(view, side)[0].head(_HUBS)
        named = (f"{view.data.bag_ids[one.bag]} ({one.citers})" for one in top.itertuples())
        figures = {title: form(found[name]) for name, (title, form) in AGREEMENT.items()}
        hubs_title = f"Hubs of fold {view.fold + 1} (citers)"
        rows.append({"View": side} | figures | {hubs_title: ", ".join(named)})
    show(plain_table(pd.DataFrame(rows)))
    shared = f"The two views share {percent(whole.shared)} of the references"
    show(f"\n{shared} of {agreement_scope(whole)}.\n{agreement_verdict(whole)}".rstrip())


def instances(arguments: Namespace) -> None:
    experiment = loaded_experiment(arguments)
    bag = _bag(experiment.data, arguments.bag)
    entry = make_entry(experiment, arguments.algorithm, parameters(arguments))
    off, label = _what_if(arguments, experiment.data, bag)
    with long_work():
        study = analyze_instances(experiment, entry)
    what_ifs = []
    if bag is not None and (off or label is not None):
        answers = {title_of(entry.name): answer_for(experiment, entry, bag)}
        what_ifs = _what_if_notes(answers, experiment.data, bag, off, label)
    if arguments.csv:
        table = study.table()
        chosen = table if bag is None else table[table["bag"] == study.data.bag_ids[bag]]
        print_csv(chosen)
        _say(what_ifs, arguments)
        return
    heading = f"{describe_experiment(experiment)}; {title_of(entry.name)}"
    table = _top_instances(study) if bag is None else _scores_of(study, bag)
    notes = [describe_rule(entry.estimator), instance_note(study)]
    if bag is not None and not study.tested[bag]:
        notes.append("No fold tests this bag, so the model was fitted to it.")
    show("\n\n".join([heading, plain_table(table), " ".join(filter(None, notes))]))
    _say(what_ifs, arguments)


def _top_instances(study: InstanceAnalysis) -> pd.DataFrame:
    data = study.data
    return pd.DataFrame(
        {"Label": name, "Bag": data.bag_ids[bag], "Instance": at + 1, "Score": fixed(score)}
        | _passage(data, bag, at)
        for label, name in enumerate(data.shown_labels)
        for bag, at, score in study.top(label, _TOP_INSTANCES)
    )


def _scores_of(study: InstanceAnalysis, bag: int) -> pd.DataFrame:
    data, labels = study.data, study.telling_labels(bag, _LABELS_OF_A_BAG)
    titles = [data.shown_labels[one] + " (true)" * int(data.labels[bag, one]) for one in labels]
    return pd.DataFrame(
        {"Instance": at + 1}
        | dict(zip(titles, map(fixed, scores), strict=True))
        | _passage(data, bag, at)
        for at, scores in enumerate(study.by_bag[bag][:, labels])
    )
