"""Each published result beside ours."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from miml_core.papers import claims, corel, figures, knn
from miml_core.papers.findings import Finding
from miml_core.papers.reproducer import Reproducer, Run


@dataclass(frozen=True)
class Section:
    """One published result: its claim, the runs that test it, and how to show both sides.

    `claim` is the paper's, in our words. `finding` sets the published figures beside whatever of
    `runs` the reproducer has finished. `notes` are our departures from the paper.
    """

    title: str
    paper: str
    claim: str
    finding: Callable[[Reproducer], Finding]
    runs: tuple[Run, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def datasets(self) -> list[str]:
        """Name the sets of the runs, or else the two that the kNN paper describes."""
        return list(dict.fromkeys([run.dataset for run in self.runs] or figures.TABLE_II))

    def is_done(self, reproducer: Reproducer) -> bool:
        """Tell whether all is there that decides the claim."""
        has_sets = set(self.datasets) <= set(reproducer.datasets)
        return has_sets and all(map(reproducer.is_done, self.runs))


_BOOST_NOTE = (
    "Our MIMLBoost boosts a least-squares SVM on 400 kernel landmarks, in place of the original's "
    "full SVM, which took 108 hours per fold."
)
_FOLDS_NOTE = (
    "The paper does not say which folds it used; ours are those distributed with the data."
)

SECTIONS = {
    "scene": Section(
        "Table III: Scene",
        figures.KNN_PAPER,
        "On Scene, MIML-kNN is significantly better than MIMLBoost and MIMLSVM on all five "
        "measures.",
        partial(knn.quality, "scene"),
        knn.paper_runs("scene"),
        (
            _FOLDS_NOTE,
            "It names no scaling; ours is min-max.",
            "The distributed file has 217 mismatched bags, which this table keeps; “Scene, "
            "repaired” shows what they cost.",
            _BOOST_NOTE,
        ),
    ),
    "reuters": Section(
        "Table IV: Reuters",
        figures.KNN_PAPER,
        "On Reuters, MIML-kNN is significantly better than MIMLBoost and MIMLSVM on every measure, "
        "except that MIMLSVM's coverage is as good.",
        partial(knn.quality, "reuters"),
        knn.paper_runs("reuters"),
        (
            _FOLDS_NOTE,
            "It names no scaling; ours gives each instance unit length.",
            _BOOST_NOTE,
            "MIMLBoost's published one-error contradicts the paper's own ranking and its other "
            "four figures; it is shown as printed.",
        ),
    ),
    "repair": Section(
        "Scene, repaired",
        figures.KNN_PAPER,
        "MIML-kNN reaches the figures of Table III on Scene.",
        knn.repair,
        (Run("scene", "miml-knn"), Run("scene-repaired", "miml-knn")),
        (
            "Our own finding: in the distributed Scene file the bags follow the picture names "
            "sorted as text while the labels follow their numbers, so 217 bags carry labels that "
            "are not their picture's; scene-repaired gives each its own.",
        ),
    ),
    "figure-1": Section(
        "Figure 1: r and c",
        figures.KNN_PAPER,
        "The first citers help most, more than six references add nothing, and neither costs much "
        "time.",
        claims.figure_1,
        (claims.FIGURE_1,),
        ("Checked on our sweep of Scene. The wording, and each claim's count, are ours.",),
    ),
    "data": Section(
        "Table II: the sets",
        figures.KNN_PAPER,
        "Scene and Reuters each have 2,000 bags, with the sizes and numbers of labels in Table II.",
        knn.sizes,
    ),
    "time": Section(
        "Table V: time",
        figures.KNN_PAPER,
        "MIML-kNN is a little slower than MIMLSVM, and far faster than MIMLBoost.",
        knn.times,
        knn.paper_runs("scene", "reuters"),
        (
            "Time per fold, distances included. The paper's hardware and software were different, "
            "so its deviations say nothing about ours: only the order of the algorithms compares.",
            _BOOST_NOTE,
        ),
    ),
    "corel": Section(
        "Table 1: Corel",
        figures.METRIC_PAPER,
        "A learned metric improves Citation-kNN on Corel, on three measures at four settings.",
        corel.table_1,
        corel.TABLE_1_RUNS,
        (
            "Citation-kNN without and with metric learning, and on standardized features without "
            "learning. Brackets hold our difference from the paper, which publishes no deviation.",
            "The paper's 36 region features are not available; ours are 32, from SLIC regions, "
            "each in its own unit.",
            "We use the closest-pair distance (its Eq. 1), because Eq. 18 as printed does not "
            "give its results.",
        ),
    ),
    "keywords": Section(
        "Corel, by keyword",
        figures.METRIC_PAPER,
        "Learning helps most keywords: precision for 16 of the 20, and recall for 14.",
        corel.keywords,
        corel.KEYWORD_RUNS,
        ("At R = C = 10, with our regions. A keyword that is never predicted has precision 0.",),
    ),
}
