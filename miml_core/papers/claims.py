"""The kNN paper's statements about its Figure 1, each turned into a count on our sweep."""

import numpy as np
import pandas as pd

from miml_core._runtime.wording import MISSING
from miml_core.evaluation.sweep_summary import summarize_sweep
from miml_core.models.measures import MEASURES, PAPER_MEASURES
from miml_core.papers import figures
from miml_core.papers.judgements import FAILS, HOLDS, NOT_YET, Judgement, Pair, points
from miml_core.papers.reproducer import Reproducer, Run

_CLAIMS = (
    "At a fixed r, quality rises quickly with the first citers and then levels off",
    "At a fixed c, r = 2 and 4 are worse than r = 6, 8 and 10",
    "r = 6, 8 and 10 cannot be told apart",
    "From r = 4 and c = 2 on, running time hardly changes",
)
FIGURE_1 = Run("scene", "miml-knn", sweeps=True)
_MOSTLY = 0.75
_SAME_TIME = 1.25


def figure_1_claims(reproducer: Reproducer) -> pd.DataFrame:
    """Tabulate each of the paper's statements with our count and our verdict."""
    checks = (
        _checks(reproducer) if reproducer.is_done(FIGURE_1) else [(MISSING, MISSING)] * len(_CLAIMS)
    )
    return pd.DataFrame(
        {"Published claim": claim, "Ours": count, "Verdict": verdict}
        for claim, (count, verdict) in zip(_CLAIMS, checks, strict=True)
    )


def _counted(holds: np.ndarray, what: str) -> tuple[str, str]:
    verdict = HOLDS if holds.all() else "Mostly" if holds.mean() >= _MOSTLY else FAILS
    return f"{holds.sum()} of {holds.size} {what}", verdict


def _checks(reproducer: Reproducer) -> list[tuple[str, str]]:
    sweep = reproducer.sweep(FIGURE_1)
    rows = pd.concat(sweep.folds())
    summary = summarize_sweep(rows)

    def grid(column: str) -> np.ndarray:
        return summary[column].to_numpy().reshape(*map(len, sweep.grid.values()))

    # (measures, r, c), lower being better throughout.
    loss = np.array([MEASURES[name].gain(0, grid(name)) for name in PAPER_MEASURES])
    deviation = np.array([grid(f"{measure}_deviation") for measure in PAPER_MEASURES])
    middle = sweep.grid["c"].index(10)
    early, late = loss[..., 0] - loss[..., middle], loss[..., middle] - loss[..., -1]
    small, large = loss[:, :2], loss[:, 2:]

    without_distances = grid("seconds")[1:, 1:]
    with_distances = without_distances + rows["shared_seconds"].median()
    ratio = with_distances.max() / with_distances.min()
    bare_ratio = without_distances.max() / without_distances.min()
    return [
        _counted(early > abs(late), "curves gain more up to c = 10 than they change after it"),
        _counted(small.mean(axis=1) > large.mean(axis=1), "measure and c pairs, on average"),
        _counted(
            np.ptp(large, axis=1) < deviation[:, 2:].mean(axis=1),
            "measure and c pairs differ by less than the fold deviation",
        ),
        (
            f"Slowest ÷ fastest: {ratio:.2f} with distances, {bare_ratio:.1f} without",
            HOLDS if ratio <= _SAME_TIME else FAILS,
        ),
    ]


def figure_1_finding(reproducer: Reproducer) -> Judgement:
    if not reproducer.is_done(FIGURE_1):
        return NOT_YET
    holds = figure_1_claims(reproducer)["Verdict"] == HOLDS
    return Judgement.of(
        holds, f"{holds.sum()} of the {len(holds)} statements in the table hold throughout."
    )


def figure_1_points(reproducer: Reproducer) -> pd.DataFrame:
    """Chart our sweep, and the one setting whose figures the paper prints."""
    pairs: list[Pair] = []
    if reproducer.is_done(FIGURE_1):
        summary = summarize_sweep(pd.concat(reproducer.sweep(FIGURE_1).folds()))
        pairs = [
            (
                f"Average precision at r = {cell.r}",
                f"c = {cell.c}",
                np.nan,
                (cell.average_precision, cell.average_precision_deviation),
            )
            for cell in summary.itertuples()
            if cell.r in (2, 6, 10) and cell.c in (0, 2, 4, 10, 20)
        ]
    printed = figures.QUALITY["scene"]["miml-knn"][PAPER_MEASURES.index("average_precision")]
    return points([*pairs, ("Average precision at r = 10", "c = 20", printed, np.nan)])
