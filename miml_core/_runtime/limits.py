"""Stated limits, checked before anything of that size is allocated."""

import os
from math import prod

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import current_watch, enclosing_steps

MAX_UPLOAD_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_BAGS = 100_000
MAX_INSTANCES = 2_000_000
MAX_LABELS = 5_000
MAX_PICTURE_PIXELS = 80_000_000
MAX_SOUND_HOURS = 24
MAX_REPEATS = 1_000
DEFAULT_MEMORY_GB = 4.0
UPLOAD_QUOTA_MB = 500


def check_counts(*, bags: int = 0, instances: int = 0, labels: int = 0, features: int = 0) -> None:
    """Refuse a set that would have more bags, instances, labels or values than the limits."""
    for count, limit, what in (
        (bags, MAX_BAGS, "bags"),
        (instances, MAX_INSTANCES, "instances"),
        (labels, MAX_LABELS, "labels"),
    ):
        if count > limit:
            raise MIMLError(f"{count:,} {what} are past the limit of {limit:,}. Use a subset.")
    check_unpacked(8 * instances * features)


def check_unpacked(size: int) -> None:
    """Refuse content that would take more bytes than the limit."""
    if size > MAX_UNPACKED_BYTES:
        raise MIMLError(
            f"The content unpacks to {size / 2**30:,.1f} GB, past the limit of "
            f"{MAX_UNPACKED_BYTES / 2**30:g} GB. Use a subset."
        )


def memory_budget() -> float:
    """Give the bytes that the arrays of all work together may take."""
    return float(os.environ.get("MIML_MEMORY_GB", DEFAULT_MEMORY_GB)) * 2**30


def check_memory(size: float, what: str) -> None:
    """Refuse work whose arrays would not fit the budget, and on a server have them reserved."""
    budget = memory_budget()
    if size > budget:
        raise MIMLError(
            f"{what} needs about {size / 2**30:,.1f} GB of memory, and the budget is "
            f"{budget / 2**30:g} GB. Use a subsample of the bags, or raise MIML_MEMORY_GB."
        )
    if (watch := current_watch()) and watch.reserve:
        side_by_side = prod(step.loop.width for step in enclosing_steps())
        watch.reserve(min(budget, size * side_by_side))


def describe_limits() -> str:
    """List the limits on an upload in one line."""
    return (
        f"{MAX_UPLOAD_BYTES >> 20} MB, {MAX_UNPACKED_BYTES >> 30} GB unpacked, {MAX_BAGS:,} bags, "
        f"{MAX_INSTANCES:,} instances, {MAX_LABELS:,} labels, {MAX_SOUND_HOURS} hours of sound"
    )
