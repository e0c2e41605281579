"""Labels that have a time, and the stretches of a recording that they belong to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from miml_core.datasets.bags import Bools


class Event(NamedTuple):
    """From `start` to `end`, in seconds, the label of this name applies."""

    start: float
    end: float
    label: str


def labels_during(
    spans: Any, events: Sequence[Event], names: Sequence[str], enough: float | None = None
) -> Bools:
    """(spans, labels). A span has a label if it holds half of such an event, or `enough` seconds.

    By default, enough is half of the span.
    """
    found, (starts, ends) = np.zeros((len(spans), len(names)), bool), np.transpose(spans)
    wanted = (ends - starts) / 2 if enough is None else enough
    for start, end, label in events:
        shared = np.minimum(ends, end) - np.maximum(starts, start)
        found[:, names.index(label)] |= shared >= np.minimum(wanted, (end - start) / 2) - 1e-9
    return found
