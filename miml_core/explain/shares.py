"""What a test bag's references have in common with it: its labels, or its details."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import stdtr

from miml_core._runtime.wording import percent
from miml_core.datasets.bags import Floats, Indices
from miml_core.datasets.details import detail_classes
from miml_core.evaluation.experiment import Experiment

if TYPE_CHECKING:
    from miml_core.explain.held_out import SideResult

_MOST_QUERIES = 2000
_LEVEL, _LEAST_EXCESS, _FAR_MORE = 0.05, 0.1, 1.5


def shares_table(
    experiment: Experiment, sides: Mapping[str, Sequence["SideResult"]]
) -> pd.DataFrame:
    """Make the rows of `what_neighbors_share`, those that stand out first."""
    details = detail_classes(experiment.data)
    codes = np.array([classes.cat.codes for classes in details.values()]).T
    tables = []
    with np.errstate(all="ignore"):  # What no pair can tell is missing.
        for side, results in sides.items():
            kinds = {"label": (experiment.data.shown_labels, _of_labels(experiment, results))}
            if details:
                kinds["detail"] = list(details), _of_details(experiment, results, codes)
            for kind, (names, figures) in kinds.items():
                tables.append(pd.DataFrame({"side": side, "kind": kind, "name": names} | figures))
    table = pd.concat(tables).dropna(subset="shared")
    table["excess"] = ((table["shared"] - table["chance"]) / (1 - table["chance"])).fillna(0)
    table["p"] = (table["p"] * len(details)).clip(upper=1)
    table["stands_out"] = (table["p"] < _LEVEL) & (table["excess"] >= _LEAST_EXCESS)
    return table.sort_values(
        ["stands_out", "excess"], ascending=False, kind="stable", ignore_index=True
    )


def _of_labels(experiment: Experiment, results: Sequence["SideResult"]) -> dict[str, Floats]:
    """Of the test bags that have a label: how many references have it, and how many of any bags."""
    labels = experiment.data.labels
    count, shared, chance = np.zeros((3, labels.shape[1]))
    for result in results:
        having = result.labels.sum(axis=0)
        count += having
        shared += (result.labels * labels[result.references].mean(axis=1)).sum(axis=0)
        chance += having * labels[experiment.splits[result.fold].train].mean(axis=0)
    return {"shared": shared / count, "chance": chance / count, "p": count * np.nan}


def _with_stand_ins(
    experiment: Experiment, result: "SideResult", step: int
) -> Iterator[tuple[int, Indices, Floats]]:
    """Yield a test bag, its references, and for each the training bags that could stand in.

    They have the reference's labels, so only its features can explain what it shares beyond them.
    If no bag has just those, the most similar ones stand in that share the same labels with the
    test bag, and failing that the reference itself. Copies and the bags of one group are no
    separate evidence, so they are neither each other's references here nor their stand-ins.
    """
    labels, units = experiment.data.labels.astype(np.float32), experiment.units
    train, heavy = experiment.splits[result.fold].train, labels.shape[1] + 1
    columns = labels[train].T
    for bag, references in zip(result.bags[::step], result.references[::step], strict=True):
        others = references[units[references] != units[bag]]
        # But for a constant, this counts the labels that differ. The bag's own weigh most.
        apart = ((1 + heavy * labels[bag]) * (1 - 2 * labels[others])) @ columns
        apart += (heavy - 0.5) * (units[others, None] == units[train])
        apart[:, units[train] == units[bag]] = np.inf
        yield bag, others, (apart == apart.min(axis=1, keepdims=True)).astype(np.float32)


def _of_details(
    experiment: Experiment, results: Sequence["SideResult"], codes: Indices
) -> dict[str, Floats]:
    """Test whether references share each detail more often than their stand-ins do.

    `codes` has a column for each detail, with -1 where it is unknown.
    """
    units, step = experiment.units, 1 + sum(len(each.bags) for each in results) // _MOST_QUERIES
    # By unit and detail: the pairs that it is in, those that share, and those that would by chance.
    tallies = np.zeros((units.max() + 1, 3, codes.shape[1]))
    for result in results:
        training = codes[experiment.splits[result.fold].train]
        for bag, others, stand_ins in _with_stand_ins(experiment, result, step):
            known = stand_ins @ (training >= 0)
            chance = stand_ins @ (training == codes[bag]) / known.clip(1)
            counts = (codes[bag] >= 0) & (codes[others] >= 0) & (known > 0)
            pairs = np.stack([counts, counts & (codes[others] == codes[bag]), counts * chance], 1)
            tallies[units[bag]] += pairs.sum(axis=0)
            np.add.at(tallies, units[others], pairs)
    count, shared, chance = tallies.swapaxes(0, 1)
    total, gains, n_units = count.sum(axis=0), shared - chance, (count > 0).sum(axis=0)
    # Pairs with a unit in common are not independent, so the variance is that between units.
    errors = gains - count * gains.sum(axis=0) / total
    t = gains.sum(axis=0) / 2 / np.sqrt((errors**2).sum(axis=0) * n_units / (n_units - 1))
    return {
        "shared": shared.sum(axis=0) / total,
        "chance": chance.sum(axis=0) / total,
        "p": stdtr(n_units - 1, -t),
    }


def ruling_detail(shares: pd.DataFrame) -> str:
    """Name the detail that stands out most on any side; empty if none does."""
    return next(iter(shares["name"][shares["stands_out"]]), "")


def describe_shares(shares: pd.DataFrame, sides: Sequence[str]) -> str:
    """Say in a line for each side what its neighbors share most. A ruling detail comes first."""
    ruling, text = ruling_detail(shares), ""
    if "detail" in set(shares["kind"]) and not ruling:
        text = "No detail is clearly shared beyond what chance and the labels explain."
    for side in dict.fromkeys([*shares["side"][shares["stands_out"]], *sides]):
        rows = list(shares[shares["side"] == side].itertuples())
        labels = [row for row in rows if row.kind == "label"]
        lead = labels[0].excess if labels else 0
        for row in ([row for row in rows if row.stands_out] or labels)[:1]:
            words = f"the label {row.name} most"
            if row.stands_out:
                much = "far more than any" if row.excess > _FAR_MORE * lead else "more than any"
                much = much if row.excess > lead else "too, though less than some"
                words = f"the {row.name} {much} label"
            text += (
                f"\nUnder {side}, neighbors share {words}: {percent(row.shared)} do, where chance "
                f"gives {percent(row.chance)}."
            )
            if ruling and not row.stands_out:
                text += f" The {ruling} does not stand out here."
    if "detail" not in set(shares["kind"]):
        text += " The set has no details to compare, such as a site or a date."
    return text.strip()
