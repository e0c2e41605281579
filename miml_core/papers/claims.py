"""The kNN paper's statements about its Figure 1, each turned into a count on our sweep."""

import numpy as np
import pandas as pd

from miml_core.evaluation.measures import MEASURES, PAPER_MEASURES
from miml_core.evaluation.sweeps import Sweep, summarize_sweep
from miml_core.papers.lab import Lab

_CLAIMS = (
    "At a fixed r, quality rises quickly with the first citers and then levels off",
    "At a fixed c, r = 2 and 4 are worse than r = 6, 8 and 10",
    "r = 6, 8 and 10 cannot be told apart",
    "From r = 4 and c = 2 on, running time hardly changes",
)
_MOSTLY = 0.75
_SAME_TIME = 1.25


def figure_1_claims(lab: Lab) -> pd.DataFrame:
    checks = _checks(lab) if "scene" in lab.datasets else [("–", "–")] * len(_CLAIMS)
    return pd.DataFrame(
        {"Published claim": claim, "Ours": found, "Verdict": verdict}
        for claim, (found, verdict) in zip(_CLAIMS, checks, strict=True)
    )


def _counted(holds: np.ndarray, what: str) -> tuple[str, str]:
    verdict = "Holds" if holds.all() else "Mostly" if holds.mean() >= _MOSTLY else "Does not hold"
    return f"{holds.sum()} of {holds.size} {what}", verdict


def _checks(lab: Lab) -> list[tuple[str, str]]:
    experiment = lab.experiment("scene")
    sweep = Sweep.plan(experiment)
    rows = pd.concat(sweep.folds())
    summary = summarize_sweep(rows)

    def grid(column: str) -> np.ndarray:
        return summary[column].to_numpy().reshape(len(sweep.r), len(sweep.c))

    # (metrics, r, c), lower being better throughout.
    loss = np.array([grid(m) * (-1 if MEASURES[m].higher_is_better else 1) for m in PAPER_MEASURES])
    deviation = np.array([grid(f"{metric}_deviation") for metric in PAPER_MEASURES])
    middle = sweep.c.index(10)
    early, late = loss[..., 0] - loss[..., middle], loss[..., middle] - loss[..., -1]
    small, large = loss[:, :2], loss[:, 2:]

    own = grid("seconds")[1:, 1:]
    whole = own + rows["shared_seconds"].median()
    ratio = whole.max() / whole.min()
    return [
        _counted(early > abs(late), "curves gain more up to c = 10 than they change after it"),
        _counted(small.mean(axis=1) > large.mean(axis=1), "metric and c pairs, on average"),
        _counted(
            np.ptp(large, axis=1) < deviation[:, 2:].mean(axis=1),
            "metric and c pairs differ by less than the fold deviation",
        ),
        (
            f"Slowest ÷ fastest: {ratio:.2f} with distances, {own.max() / own.min():.1f} without",
            "Holds" if ratio <= _SAME_TIME else "Does not hold",
        ),
    ]
