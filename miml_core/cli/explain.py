"""The commands that look inside a model: neighbors and instances."""

from argparse import Namespace

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core.cli.output import plain_table, print_csv, save_table, show
from miml_core.cli.running import loaded_experiment, long_work, parameters
from miml_core.datasets.dataset import Dataset
from miml_core.evaluation.entries import make_entry
from miml_core.explain.atlas import atlas_of, atlas_table, hubs
from miml_core.explain.instance_study import InstanceStudy, study_instances
from miml_core.explain.neighbor_comparison import both_sides, with_counts
from miml_core.explain.side_by_side import SideBySide
from miml_core.models.instance_scores import describe_rule
from miml_core.models.registry import title_of
from miml_core.reporting.neighbors import AGREEMENT, instance_note, layout_note, percent
from miml_core.reporting.numbers import counted, fixed
from miml_core.reporting.words import describe_experiment, describe_parameters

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
    if typed is not None and data.find(typed) is None:
        raise MIMLError(f"No labelled bag has the id {typed!r}. Ids look like {data.bag_ids[0]!r}.")
    return None if typed is None else data.find(typed)


def _passage(data: Dataset, bag: int, instance: int) -> dict[str, str]:
    quote = data.media.quote(bag, instance)
    return {} if quote is None else {"Passage": quote}


def neighbors(arguments: Namespace) -> None:
    experiment, algorithm = loaded_experiment(arguments), arguments.algorithm
    bag = _bag(experiment.data, arguments.bag)
    values = with_counts(parameters(arguments), algorithm, r=arguments.r, c=arguments.c)
    sides = arguments.left, arguments.right
    with long_work():
        view = both_sides(experiment, sides, arguments.fold, algorithm, values)
    if arguments.save_atlas:
        save_table(atlas_table(view, atlas_of(view)), arguments.save_atlas)
    if arguments.csv:
        print_csv(view.neighbor_table(view.test if bag is None else [bag]))
        return
    used = describe_parameters([side.entry for side in view.sides.values()])
    show(f"{describe_experiment(experiment)}, tested on fold {arguments.fold}\n{used}\n")
    if bag is None:
        _summary(view)
    else:
        table = view.neighbor_table([bag])
        show(
            f"{'Test' if view.is_test(bag) else 'Training'} bag {view.data.bag_ids[bag]}: "
            f"{table['query_labels'][0] or 'no label'}\n"
        )
        table["distance"] = table["distance"].map("{:.4g}".format)
        shown = table.filter(_NEIGHBOR_COLUMNS).rename(columns=_NEIGHBOR_COLUMNS)
        show(plain_table(shown.astype(object).fillna("")))
    if arguments.save_atlas:
        layouts = atlas_of(view).layouts.items()
        show("\n" + "\n".join(f"{name}: {layout_note(layout)}" for name, layout in layouts))


def _summary(view: SideBySide) -> None:
    rows = []
    for side in view.sides:
        found, top = view.agreement(side), hubs(view, side)[0].head(_HUBS)
        named = (f"{view.data.bag_ids[one.bag]} ({one.citers})" for one in top.itertuples())
        figures = {title: form(found[name]) for name, (title, form) in AGREEMENT.items()}
        rows.append({"View": side} | figures | {"Hubs (citers)": ", ".join(named)})
    show(plain_table(pd.DataFrame(rows)))
    shared = percent(view.shared_references().mean())
    show(
        f"\nThe two views share {shared} of the references of "
        f"{counted(len(view.test), 'test bag')}."
    )


def instances(arguments: Namespace) -> None:
    experiment = loaded_experiment(arguments)
    bag = _bag(experiment.data, arguments.bag)
    entry = make_entry(experiment, arguments.algorithm, parameters(arguments))
    with long_work():
        study = study_instances(experiment, entry)
    if arguments.csv:
        table = study.table()
        chosen = table if bag is None else table[table["bag"] == study.data.bag_ids[bag]]
        print_csv(chosen)
        return
    heading = f"{describe_experiment(experiment)}; {title_of(entry.name)}"
    table = _top_instances(study) if bag is None else _scores_of(study, bag)
    notes = [describe_rule(entry.estimator), instance_note(study)]
    if bag is not None and not study.tested[bag]:
        notes.append("No fold tests this bag, so the model was fitted to it.")
    show("\n\n".join([heading, plain_table(table), " ".join(filter(None, notes))]))


def _top_instances(study: InstanceStudy) -> pd.DataFrame:
    data = study.data
    return pd.DataFrame(
        {"Label": name, "Bag": data.bag_ids[bag], "Instance": at + 1, "Score": fixed(score)}
        | _passage(data, bag, at)
        for label, name in enumerate(data.shown_labels)
        for bag, at, score in study.top(label, _TOP_INSTANCES)
    )


def _scores_of(study: InstanceStudy, bag: int) -> pd.DataFrame:
    data, labels = study.data, study.telling_labels(bag, _LABELS_OF_A_BAG)
    titles = [data.shown_labels[one] + " (true)" * int(data.labels[bag, one]) for one in labels]
    return pd.DataFrame(
        {"Instance": at + 1}
        | dict(zip(titles, map(fixed, scores), strict=True))
        | _passage(data, bag, at)
        for at, scores in enumerate(study.by_bag[bag][:, labels])
    )
