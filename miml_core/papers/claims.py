"""The kNN paper's statements about its Figure 1, each turned into a count on our sweep."""

import numpy as np
import pandas as pd

from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES
from miml_core.evaluation.sweeps import summarize_sweep
from miml_core.papers import figures
from miml_core.papers.judgements import NOT_YET, OURS, PUBLISHED, Judgement, points
from miml_core.papers.reproducer import Reproducer, Run
from miml_core.reporting.numbers import MISSING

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
    is_ready = FIGURE_1.dataset in reproducer.datasets and not reproducer.is_pending(FIGURE_1)
    checks = _checks(reproducer) if is_ready else [(MISSING, MISSING)] * len(_CLAIMS)
    return pd.DataFrame(
        {"Published claim": claim, "Ours": found, "Verdict": verdict}
        for claim, (found, verdict) in zip(_CLAIMS, checks, strict=True)
    )


def _counted(holds: np.ndarray, what: str) -> tuple[str, str]:
    verdict = "Holds" if holds.all() else "Mostly" if holds.mean() >= _MOSTLY else "Does not hold"
    return f"{holds.sum()} of {holds.size} {what}", verdict


def _checks(reproducer: Reproducer) -> list[tuple[str, str]]:
    sweep = reproducer.sweep(FIGURE_1)
    rows = pd.concat(sweep.folds())
    summary = summarize_sweep(rows)

    def grid(column: str) -> np.ndarray:
        return summary[column].to_numpy().reshape(*map(len, sweep.grid.values()))

    # (measures, r, c), lower being better throughout.
    loss = np.array([grid(m) * (-1 if MEASURES[m].higher_is_better else 1) for m in PAPER_MEASURES])
    deviation = np.array([grid(f"{measure}_deviation") for measure in PAPER_MEASURES])
    middle = sweep.grid["c"].index(10)
    early, late = loss[..., 0] - loss[..., middle], loss[..., middle] - loss[..., -1]
    small, large = loss[:, :2], loss[:, 2:]

    own = grid("seconds")[1:, 1:]
    whole = own + rows["shared_seconds"].median()
    ratio = whole.max() / whole.min()
    return [
        _counted(early > abs(late), "curves gain more up to c = 10 than they change after it"),
        _counted(small.mean(axis=1) > large.mean(axis=1), "measure and c pairs, on average"),
        _counted(
            np.ptp(large, axis=1) < deviation[:, 2:].mean(axis=1),
            "measure and c pairs differ by less than the fold deviation",
        ),
        (
            f"Slowest ÷ fastest: {ratio:.2f} with distances, {own.max() / own.min():.1f} without",
            "Holds" if ratio <= _SAME_TIME else "Does not hold",
        ),
    ]


def figure_1_finding(reproducer: Reproducer) -> Judgement:
    verdicts = figure_1_claims(reproducer)["Verdict"]
    if (verdicts == MISSING).any():
        return NOT_YET
    holds = verdicts == "Holds"
    return Judgement.of(
        holds, f"{holds.sum()} of the {len(holds)} statements in the table hold throughout."
    )


def figure_1_points(reproducer: Reproducer) -> pd.DataFrame:
    """The paper prints the figures of one setting alone."""
    rows, measure = [], "average_precision"
    if FIGURE_1.dataset in reproducer.datasets and not reproducer.is_pending(FIGURE_1):
        summary = summarize_sweep(pd.concat(reproducer.sweep(FIGURE_1).folds()))
        rows = [
            (f"Average precision at r = {r}", f"c = {c}", OURS, (value, deviation))
            for r, c, value, deviation in summary[
                ["r", "c", measure, f"{measure}_deviation"]
            ].itertuples(index=False)
            if r in (2, 6, 10) and c in (0, 2, 4, 10, 20)
        ]
    printed = figures.QUALITY["scene"]["miml-knn"][PAPER_MEASURES.index(measure)]
    return points([*rows, ("Average precision at r = 10", "c = 20", PUBLISHED, printed)])
