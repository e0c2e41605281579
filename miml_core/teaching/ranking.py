"""One bag's labels in an order of the student's choosing, and how each measure comes about."""

from collections.abc import Sequence

import numpy as np

from miml_core._runtime.wording import counted
from miml_core.models.measures import PAPER_MEASURES, evaluate

TRUE_LABELS = ("sun", "sea", "boat")
FIRST_ORDER = ("tree", "sun", "sea", "road", "boat", "snow")


def parse_order(text: str) -> tuple[str, ...]:
    """Read an order of the six labels. Raise ValueError for any other text."""
    order = text.split(",")
    if sorted(order) != sorted(FIRST_ORDER):
        raise ValueError(text)
    return tuple(order)


def reordered(order: Sequence[str], label: str, place: int) -> list[str]:
    """Move one label to another place."""
    rest = [other for other in order if other != label]
    rest.insert(max(0, place), label)
    return rest


def worked_measures(order: Sequence[str], predicted: int) -> dict[str, tuple[float, str]]:
    """Give each measure's value and reckoning, if the first `predicted` labels are predicted."""
    truth, count = np.isin(order, TRUE_LABELS), len(order)
    values = evaluate([truth], [predicted - 0.5 - np.arange(count)])
    places, n_true = np.flatnonzero(truth) + 1, int(truth.sum())
    false, missed = (~truth[:predicted]).sum(), truth[predicted:].sum()
    swapped = (places - np.arange(1, n_true + 1)).sum()
    shares = " + ".join(f"{n_found}/{place}" for n_found, place in enumerate(places, 1))
    reckonings = (
        f"{false} false above the line and {missed} true below it, of {count} labels",
        f"the top label, {order[0]}, is {'true' if truth[0] else 'false'}",
        f"{counted(places[-1] - 1, 'step')} from the top down to {order[places[-1] - 1]}, the last "
        "true label",
        f"the false one is higher in {swapped} of the {n_true * (count - n_true)} true-false pairs",
        f"({shares}) / {n_true}: the true share of the list down to each true label",
    )
    return {
        name: (values[name], reckoning)
        for name, reckoning in zip(PAPER_MEASURES, reckonings, strict=True)
    }
