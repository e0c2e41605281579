"""The lab's exercises. Each has a view to start from, and one that shows its answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from urllib.parse import parse_qsl

from miml_core.catalog.named_sets import DEFAULT_DATASET


@dataclass(frozen=True)
class Exercise:
    """An exercise of the lab, with the addresses, such as "sweep?folds=3", of two views.

    It begins at `start`, and `solution` shows its answer. `commands` compute the views by which it
    can be answered without a server.
    """

    name: str
    title: str
    minutes: int
    question: str
    start: str
    solution: str
    commands: tuple[str, ...] = ()

    def view(self, *, solved: bool = False) -> tuple[str, dict[str, str]]:
        """Return the page, and the whole state in which to open it."""
        page, _, query = (self.solution if solved else self.start).partition("?")
        return page, {"dataset": DEFAULT_DATASET, **dict(parse_qsl(query)), "exercise": self.name}

    def answer(self) -> str:
        """Compute the worked answer, whose bold figures can be read off the solution's view."""
        work: Callable[..., str] = resolve_name(f"miml_core.teaching.answers:{self.name}")
        return work(self.view(solved=True)[1])


_EARTH_WITH_THE_PAPERS_METRIC = (
    "compare?dataset=earth&algorithms=miml-knn,miml-knn%2Bmetric&metric.ridge=0.001"
)
_ALL = (
    Exercise(
        "labels",
        "One bag, every label",
        6,
        "Move instances of the query until it has all three labels. How few instances does that "
        "take, and could a learner tell from the labels which of them earned which?",
        "learn?step=bags",
        "learn?step=bags&toy_reveal=true&toy_query=6,2.9_5.2,1.2_6.8,1.2",
    ),
    Exercise(
        "outlier",
        "One stray instance",
        8,
        "Guess first, and then add an outlier to bag V. Which of the five distances change, and "
        "which would you trust on noisy photos?",
        "learn?step=distances",
        "learn?step=distances&toy_v=2.1,-1.4_1.9,3.1_3.7,1.9_3.9,0_8.86,2.7",
    ),
    Exercise(
        "citer",
        "A citer that is not a reference",
        8,
        "Every citer of this query is also a reference. Leave r and c at 4, and move the query "
        "until some bag is a citer only. What kind of bag is that?",
        "learn?step=neighbors&toy_bag=13",
        "learn?step=neighbors&toy_bag=13&toy_query=1.3,5_2,5.3_1.5,4.5",
    ),
    Exercise(
        "uncited",
        "A query that nobody cites",
        8,
        "Leave r and c at 4, and do not move the query. Make it lose all its citers. Can it lose "
        "its references too?",
        "learn?step=neighbors",
        "learn?step=neighbors&toy_kind=maximal"
        "&toy_query=9.15,4.09_9.21,4.87_8.37,4.78_8.37,3.91_0.6,0.4",
    ),
    Exercise(
        "metric",
        "Beat the learner",
        10,
        "Turn and stretch the space until your score is above the learner's. Why is that no fair "
        "contest?",
        "learn?step=metric",
        "learn?step=metric&toy_angle=35&toy_stretch=12",
    ),
    Exercise(
        "measures",
        "Measures that disagree",
        8,
        "Find a ranking with the best possible one-error and the worst possible coverage. How high "
        "can its average precision be?",
        "learn?step=measures",
        "learn?step=measures&toy_order=sun,sea,tree,road,snow,boat&toy_line=2",
    ),
    Exercise(
        "citers",
        "What citers are good for",
        10,
        "Can citers make up for having only two references? In the table of settings, compare "
        "r = 2 with r = 10, without citers and with them.",
        "sweep",
        "sweep?r_range=2,10&r_step=8&c_range=0,20&c_step=10",
        ("sweep outfits",),
    ),
    Exercise(
        "luck",
        "A figure that you could publish",
        10,
        "This sweep has only 60 bags. Note its best average precision, and then switch on the "
        "nested estimate. Which of the two would you report?",
        "sweep?sample=60&folds=5",
        "sweep?sample=60&folds=5&nested=true",
        ("sweep outfits --sample 60 --folds 5 --nested",),
    ),
    Exercise(
        "hurts",
        "Find where learning hurts",
        12,
        "With the paper's ridge of 0.001, the learned metric changes little on Earth. Use a "
        "sample, in the sidebar, to find where it lowers MIML-kNN's average precision. Is that "
        "loss more than chance?",
        _EARTH_WITH_THE_PAPERS_METRIC,
        f"{_EARTH_WITH_THE_PAPERS_METRIC}&sample=60",
        tuple(
            f"compare earth --algorithms miml-knn,miml-knn+metric --set metric.ridge=0.001{sample}"
            for sample in ("", " --sample 60")
        ),
    ),
    Exercise(
        "birds",
        "Why the paper's metric fails on Birds",
        10,
        "On Birds the paper's learner lowers its objective, and MIML-kNN gets worse. Under Label "
        "centers, move the iteration and watch the gray points. What does the learner overlook? "
        "Test your idea with Orthonormalize, under Settings, which forbids stretching.",
        "metric?dataset=birds&metric.ridge=0.001",
        "metric?dataset=birds&metric.ridge=0.001&shows=centers",
    ),
    Exercise(
        "groups",
        "Neighbors that give the answer away",
        10,
        "Adjacent tiles of the Earth look alike and have like labels. These folds are random. "
        "Change the split so that whole regions are held back. What happens to MIML-kNN, and "
        "which figure would hold on a new continent?",
        "compare?dataset=earth&algorithms=miml-knn&split=random",
        "compare?dataset=earth&algorithms=miml-knn&split=grouped",
        (
            "compare earth --algorithms miml-knn --split random",
            "compare earth --algorithms miml-knn --split grouped",
        ),
    ),
)
EXERCISES = {exercise.name: exercise for exercise in _ALL}
