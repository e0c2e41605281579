"""Labels that have a time, and the stretches of a recording that they belong to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from miml_core.datasets.bags import Bools


class Event(NamedTuple):
    """From `start` to `end`, in seconds, the label of this name applies."""

    start: float
    end: float
    label: str


def labels_during(
    spans: ArrayLike | None,
    events: Sequence[Event],
    names: Sequence[str],
    enough: float | None = None,
) -> Bools:
    """Return the (spans, labels) matrix of the labels that apply from each start to each end.

    A span has a label if it holds half of such an event, or `enough` seconds of it. By default,
    half of the span is enough.
    """
    starts, ends = np.asarray(spans).T
    labels = np.zeros((len(starts), len(names)), bool)
    needed = (ends - starts) / 2 if enough is None else enough
    for start, end, label in events:
        overlap = np.minimum(ends, end) - np.maximum(starts, start)
        labels[:, names.index(label)] |= overlap >= np.minimum(needed, (end - start) / 2) - 1e-9
    return labels
