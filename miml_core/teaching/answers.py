"""The lab's worked answers. Each is given the choices of the view that shows it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.wording import counted, fixed, in_a_row, p_value, percent
from miml_core._runtime.workspace import process_workspace
from miml_core.catalog.named_sets import load_dataset
from miml_core.datasets.choices import DISTANCES
from miml_core.datasets.toy import in_landscape, pair_with_outlier
from miml_core.evaluation.comparison import Comparison
from miml_core.evaluation.entries import Entry, make_entries, make_entry
from miml_core.evaluation.experiment import Experiment, Overrides
from miml_core.evaluation.fold_results import result_rows
from miml_core.evaluation.statistics.significance import significance_tests
from miml_core.evaluation.sweep_plan import Sweep
from miml_core.evaluation.sweep_summary import summarize_sweep
from miml_core.explain.learned_metric import overlooked
from miml_core.explain.matches import match_instances
from miml_core.explain.metric_analysis import analyze_metric
from miml_core.teaching.neighborhood import Neighborhood
from miml_core.teaching.points import (
    FIRST_QUERY,
    LANDSCAPE_CORNERS,
    PAIR_CORNERS,
    USUAL_COUNT,
    parse_points,
)
from miml_core.teaching.ranking import parse_order, worked_measures
from miml_core.teaching.shaping import USUAL_NOISE, by_hand, contest

Choices = Mapping[str, str]
_PRECISION = "average_precision"


def labels(view: Choices) -> str:
    bag = parse_points(view["toy_query"], LANDSCAPE_CORNERS)
    return (
        f"It takes **{counted(len(bag), 'instance')}**, one in each region, for "
        f"{in_a_row(in_landscape([bag]).labels_of(0))}. From this bag alone, any instance could "
        "have earned any label. A learner can only tell by comparing many bags."
    )


def outlier(view: Choices) -> str:
    first, before = pair_with_outlier(0)
    after = parse_points(view["toy_v"], PAIR_CORNERS)
    changes = (
        "{} from {} to **{}**".format(
            title,
            *(
                fixed(match_instances(first, second, kind).distance, 2)
                for second in (before, after)
            ),
        )
        for kind, title in DISTANCES.items()
    )
    return (
        f"{'; '.join(changes)}. The two that take a maximum follow the outlier alone. The minimal "
        "distance ignores it, but also all instances but two. The average and Chamfer's hear "
        "every instance a little, and the average is the default."
    )


def _roles(view: Choices) -> list[int]:
    """Count the query's neighbors that only refer, that refer and cite, and that only cite."""
    query = parse_points(view["toy_query"], LANDSCAPE_CORNERS)
    kind = view.get("toy_kind", "average")
    left_out = int(view.get("toy_bag", FIRST_QUERY)) - 1
    neighborhood = Neighborhood.of(query, left_out, USUAL_COUNT, USUAL_COUNT, kind)
    return [len(bags) for bags in neighborhood.roles.values()]


def citer(view: Choices) -> str:
    roles = _roles(view)
    return (
        f"Near the upper left corner, the query has **{counted(sum(roles), 'neighbor')}**, of "
        f"which {roles[-1]} only cite. Such a bag lies at an edge or in a thin spot. Its own "
        "nearest are far away, so the query makes its list, while the query has nearer bags to "
        "choose."
    )


def uncited(view: Choices) -> str:
    references, both, citers = _roles(view)
    return (
        "Add an outlier, and choose the maximal distance. The query is then far from every bag, "
        f"and has {both + citers} citers. It keeps **{counted(references, 'neighbor')}**, since "
        "some bags are always its nearest. Only the citers can say that a bag is unlike all others."
    )


def metric(view: Choices) -> str:
    plane, angle, stretch = contest(USUAL_NOISE), int(view["toy_angle"]), int(view["toy_stretch"])
    maps = by_hand(angle, stretch), plane.learned[-1], np.eye(2)
    by_student, learned, plain = (fixed(plane.score(mapping)) for mapping in maps)
    return (
        f"Turn by {angle}° so that the stripes stand upright, and stretch to {stretch}. That "
        f"scores **{by_student}**, against the learner's **{learned}** and **{plain}** without "
        "learning. But you saw each instance's label, and you tuned on the test score. The learner "
        "did neither."
    )


def measures(view: Choices) -> str:
    worked = worked_measures(parse_order(view["toy_order"]), int(view["toy_line"]))
    error, coverage, precision = (
        fixed(worked[name][0], 2) for name in ("one_error", "coverage", _PRECISION)
    )
    return (
        f"Put two true labels on top and the third at the bottom. One-error is **{error}**, "
        f"coverage **{coverage}** and average precision **{precision}**. One-error looks at the "
        "top alone, coverage at the last true label alone, and average precision at all true "
        "labels."
    )


def _experiment(view: Choices) -> Experiment:
    """Make a view's experiment in the pages' workspace, so that both share their results."""
    data = load_dataset(view["dataset"], download=False)
    return Experiment(
        data.sample(int(view["sample"])) if "sample" in view else data,
        folds=int(view["folds"]) if "folds" in view else None,
        split=view.get("split"),
        workspace=process_workspace(),
    )


def _precision(experiment: Experiment, entry: Entry) -> str:
    return fixed(result_rows(Comparison(experiment).complete([entry]), [entry])[_PRECISION].mean())


def _learner(view: Choices, orthonormal: bool = False) -> Overrides:
    return {"metric": {"ridge": float(view["metric.ridge"]), "orthonormal": orthonormal}}


def citers(view: Choices) -> str:
    sweep = Sweep.plan(_experiment(view), "miml-knn", {"r": [2, 10], "c": [0, 10, 20]})
    at = pd.concat(sweep.folds()).groupby(["r", "c"])[_PRECISION].mean().map(fixed)
    return (
        f"Largely. With r = 2, average precision climbs from **{at[2, 0]}** without citers to "
        f"**{at[2, 20]}** at c = 20. With r = 10, it only goes from **{at[10, 0]}** to "
        f"**{at[10, 20]}**. Citers matter most where the references are too few to count on."
    )


def luck(view: Choices) -> str:
    sweep = Sweep.plan(_experiment(view))
    best = summarize_sweep(pd.concat(sweep.folds()))[_PRECISION].max()
    nested = _precision(sweep.experiment, sweep.nested(_PRECISION))
    return (
        f"The best of {len(sweep.cells)} settings scores **{fixed(best)}**, and the nested "
        f"estimate is **{nested}**. Report the second. The first was chosen for doing well on the "
        "very bags that it is scored on."
    )


def hurts(view: Choices) -> str:
    experiment = _experiment(view)
    plain, learned = names = view["algorithms"].split(",")
    entries = make_entries(experiment, names, _learner(view))
    outcomes = Comparison(experiment).complete(entries)
    before, after = (_precision(experiment, entry) for entry in entries)
    test = significance_tests(outcomes, {learned: plain}, _PRECISION, len(experiment.data)).iloc[0]
    return (
        f"On {len(experiment.data)} bags, MIML-kNN goes from **{before}** to **{after}**. The "
        f"verdict is “**{test['verdict']}**”, with a corrected p of "
        f"**{p_value(test['corrected_p'])}**. So few bags let the learner fit their noise, but a "
        "mean alone does not show that one method is worse than another."
    )


def birds(view: Choices) -> str:
    try:
        experiment = _experiment(view)
    except MIMLError as error:
        return f"This answer is computed on Birds. {error}"
    study = analyze_metric(experiment, 0, "metric", _learner(view))
    (share, now), (_, first) = (overlooked(study.learner, study.bags, at) for at in (-1, 0))

    def precision(algorithm: str, orthonormal: bool = False) -> str:
        entry = make_entry(experiment, algorithm, _learner(view, orthonormal))
        return _precision(experiment, entry)

    return (
        f"It looks at one instance for each label of a bag, and past the other {percent(share)}. "
        "It stretches the directions in which its picks agree, and there the others scatter: their "
        f"variance goes from **{fixed(first, 1)}** to **{fixed(now, 1)}** times that of the picks, "
        "and they come to rule the bag distance. Over all folds, average precision falls from "
        f"{precision('miml-knn')} to {precision('miml-knn+metric')}, but without stretching only "
        f"to {precision('miml-knn+metric', orthonormal=True)}. NCA learns through the whole bag "
        f"distance, and reaches {precision('miml-knn+nca')}."
    )


def groups(view: Choices) -> str:
    mixed, apart = (
        _precision(experiment, make_entry(experiment, "miml-knn"))
        for experiment in map(_experiment, ({**view, "split": "random"}, view))
    )
    return (
        f"Average precision falls from {mixed} with random folds to **{apart}** with grouped ones. "
        "Random folds leave a test tile's neighbors on the map among the training bags. The "
        "grouped figure is nearer to what a new region would see."
    )
