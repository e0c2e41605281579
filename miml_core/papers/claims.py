"""The kNN paper's statements about its Figure 1, each turned into a count on our sweep."""

import numpy as np
import pandas as pd

from miml_core._runtime.wording import MISSING
from miml_core.evaluation.sweep_plan import Sweep
from miml_core.models.measures import MEASURES, PAPER_MEASURES
from miml_core.papers.findings import FAILS, HOLDS, Finding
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


def figure_1(reproducer: Reproducer) -> Finding:
    """Tabulate each of the paper's statements with our count and our verdict."""
    checks = [(MISSING, MISSING)] * len(_CLAIMS)
    if reproducer.is_done(FIGURE_1):
        checks = _checks(reproducer.sweep(FIGURE_1))
    table = pd.DataFrame(checks, columns=["Ours", "Verdict"])
    table.insert(0, "Published claim", _CLAIMS)
    holds = table["Verdict"] == HOLDS
    reason = f"{holds.sum()} of the {len(holds)} statements in the table hold throughout."
    return Finding(holds, reason, table)


def _counted(holds: np.ndarray, what: str) -> tuple[str, str]:
    verdict = HOLDS if holds.all() else "Mostly" if holds.mean() >= _MOSTLY else FAILS
    return f"{holds.sum()} of {holds.size} {what}", verdict


def _checks(sweep: Sweep) -> list[tuple[str, str]]:
    rows, summary = sweep.so_far()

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
