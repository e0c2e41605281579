"""The protocol and the fields that several requests share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from miml_core.datasets.choices import DISTANCES, OFFERED_DISTANCES, SCALINGS, SPLITS
from miml_core.views import parsing
from miml_core.views.options import Option, Request
from miml_core.views.parsing import Assignment, whole_from, word_of

if TYPE_CHECKING:
    from miml_core.datasets.dataset import Dataset

ALGORITHM_OPTION = Option(parsing.algorithm, "the algorithm to use, named as for compare")
BAG_OPTION = Option(str, "the bag to open", "ID")
LABEL_OPTION = Option(str, "the label to look at", "NAME", goes_stale=True)

Measure = Annotated[
    str, Option(parsing.measure, "the measure to judge by, such as hamming_loss or macro_auc")
]
References = Annotated[
    int | None,
    Option(
        whole_from(1),
        "how many nearest training bags (references) vote in the kNN algorithms",
        "N",
        key=None,
    ),
]
Citers = Annotated[
    int | None,
    Option(
        whole_from(0),
        "a training bag also votes (as a citer) if the bag is among its N nearest",
        "N",
        key=None,
    ),
]
Shown = Annotated[tuple[str, ...], Option(str, "a bag to show", "ID", key=None, is_repeated=True)]
Page = Annotated[
    int, Option(whole_from(0), "which page of bags to show, counted from 0", "N", goes_stale=True)
]


@dataclass(frozen=True, kw_only=True)
class ExperimentRequest(Request):
    """The protocol that all cross-validating views share. What is None follows the set's preset."""

    scaling: Annotated[
        str | None,
        Option(
            word_of("scaling", SCALINGS),
            f"how features are brought to comparable sizes: {', '.join(SCALINGS)}",
        ),
    ] = None
    distance: Annotated[
        str | None,
        Option(
            word_of("bag distance", OFFERED_DISTANCES),
            f"how far apart two bags are: {', '.join(DISTANCES)}, or your own as mine.py:name",
        ),
    ] = None
    # An address has no key for it, since it must never name a file of the server's.
    folds: Annotated[
        object,
        Option(
            parsing.folds,
            "how many folds to test on; or published for the set's own, holdout for a single test "
            "on a quarter of the bags, or a file that lists each bag's fold",
            key=None,
        ),
    ] = None
    split: Annotated[
        str | None,
        Option(
            parsing.split,
            f"how bags are dealt into folds: {', '.join(SPLITS)}, or by:NAME to keep together the "
            "bags that share a detail",
        ),
    ] = None
    repeats: Annotated[
        int, Option(whole_from(1), "deal the bags into folds N times, for a steadier result", "N")
    ] = 1
    seed: Annotated[
        int | None,
        Option(
            whole_from(0),
            "the number that fixes all chance: in the folds, the sample and the algorithms",
        ),
    ] = None
    sample: Annotated[
        int | None, Option(whole_from(2), "use only N bags, drawn at random", "N", key=None)
    ] = None
    summarize: Annotated[
        int | None,
        Option(
            whole_from(0),
            "keep at most K typical instances of each bag, which is quicker; "
            "1 keeps their mean, and 0 all",
            "K",
        ),
    ] = None
    dimensions: Annotated[
        int | None,
        Option(
            whole_from(0),
            "reduce the features to the D directions in which they vary most; 0 keeps all",
            "D",
        ),
    ] = None
    parameters: Annotated[
        tuple[Assignment, ...],
        Option(
            parsing.assignment,
            "set a parameter of an algorithm, as in mimlsvm.gamma=0.2 or metric.n_centers=2",
            "ALGORITHM.NAME=VALUE",
            flag="set",
            key=None,
            is_repeated=True,
            spell=parsing.spelled_assignment,
        ),
    ] = ()

    def seed_for(self, data: "Dataset") -> int:
        return data.presets.seed if self.seed is None else self.seed

    @property
    def overrides(self) -> dict[str, dict[str, object]]:
        """Give the parameters by their owner."""
        by_owner: dict[str, dict[str, object]] = {}
        for owner, name, value in self.parameters:
            by_owner.setdefault(owner, {})[name] = value
        return by_owner
