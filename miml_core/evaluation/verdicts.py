"""Whether a sweep's settings differ by more than chance, and above all whether the bag helps."""

from dataclasses import dataclass
from math import comb
from typing import Any

import pandas as pd

from miml_core._runtime.wording import fixed, in_a_row
from miml_core.datasets.choices import POOLED_DISTANCES
from miml_core.evaluation.statistics.significance import BETTER, UNCLEAR, WORSE, paired_test
from miml_core.evaluation.statistics.t_tests import LEVEL
from miml_core.evaluation.sweep_plan import Sweep
from miml_core.models.measures import MEASURES

BASELINE = "Baseline"
_ON_THE_BAG = {
    BETTER: "The bag helps",
    WORSE: "The bag hurts",
    UNCLEAR: "The bag does not clearly help",
}
_ON_A_SETTING = {
    BETTER: "{top} is better",
    WORSE: "{baseline} is the best",
    UNCLEAR: "Nothing is clearly better than {baseline}",
}


@dataclass(frozen=True)
class Verdicts:
    """Verdicts set each of a sweep's settings against one baseline.

    Attributes
    ----------
    answer : str
        A few words, such as "The bag helps."
    reason : str
        The figures behind the answer, and the settings that come close to the best.
    table : DataFrame
        A row for each `setting`: its mean of the measure, its `difference` from the baseline with
        the interval from `low` to `high`, and its `verdict`.
    """

    answer: str
    reason: str
    table: pd.DataFrame

    def __repr__(self) -> str:
        return f"{self.answer} {self.reason}\n\n{self.table.round(3).to_string(index=False)}"


def judge(sweep: Sweep, summary: pd.DataFrame, measure: str) -> Verdicts:
    """Test the settings of a finished sweep that has several cells and no curves.

    The baseline is the first cell. If both pooled vectors and bag distances are among the cells, it
    is the best pooled one, so that the bag gets no credit for a poor way of pooling. That one and
    the winner are picked on the test folds, so the level is shared out over all pairs of cells
    (Bonferroni), and holds whichever are picked.
    """
    experiment, scale, cells = sweep.experiment, MEASURES[measure], summary.index
    results = [comparison.finished(entry) for comparison, entry in sweep.parts]
    titles = list(map(sweep.title_at, summary.to_dict("records")))
    level, means = LEVEL / comb(len(cells), 2), summary[measure]

    def test(cell: int, other: int) -> dict[str, Any]:
        pair = results[cell], results[other]
        return paired_test(*pair, measure, len(experiment.data), experiment.settings.seed, level)

    best_first = list(scale.gain(means, 0).sort_values(ascending=False, kind="stable").index)
    distances = summary.reindex(columns=["distance"])["distance"]
    pooled = [cell for cell in best_first if distances[cell] in POOLED_DISTANCES]
    is_about_the_bag = 0 < len(pooled) < len(cells)
    baselines = pooled if is_about_the_bag else [0]
    baseline = baselines[0]
    tests = [{"verdict": BASELINE} if cell == baseline else test(cell, baseline) for cell in cells]
    table = pd.DataFrame(tests, columns=["difference", "low", "high", "verdict"])
    table.insert(0, measure, means)
    table.insert(0, "setting", titles)

    rivals = [cell for cell in best_first if cell not in baselines]
    top = min(rivals, key=lambda cell: tests[cell]["verdict"] != BETTER)
    difference, low, high = (fixed(end, signed=True) for end in table.iloc[top, 2:5])
    verdict, reason = (
        tests[top]["verdict"],
        (
            f"{scale.title} is {fixed(means[top])} with {titles[top]}, against "
            f"{fixed(means[baseline])} with {titles[baseline]}: a difference of {difference}"
        ),
    )
    if pd.notna(table["low"][top]):
        reason += f", with a 95% interval from {low} to {high}"
    close = [titles[cell] for cell in rivals if cell != top and test(cell, top)["verdict"] != WORSE]
    if verdict == BETTER and len(rivals) > 1:
        reason += (
            f". Not clearly behind {titles[top]}: {in_a_row(close)}"
            if close
            else f". {titles[top]} is also clearly ahead of all the others"
        )
    answer = (_ON_THE_BAG if is_about_the_bag else _ON_A_SETTING).get(verdict, verdict)
    answer = answer.format(top=titles[top], baseline=titles[baseline])
    return Verdicts(f"{answer}.", f"{reason}.", table)
