"""Decisions as they are stored: one line of JSON each, in a file that only ever grows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from miml_core.labelling.decisions import KINDS, Decision
from miml_core.visitors.salvage import whole_values


@dataclass(frozen=True)
class DecisionLog:
    """A set's decisions. `standing` are those not undone, in order, and `ids` are those of all."""

    standing: Sequence[Decision]
    ids: Sequence[str]
    is_damaged: bool


def as_line(decision: Decision) -> bytes:
    """Encode a decision. The first line break keeps it apart from a line that was cut off."""
    return f"\n{json.dumps(decision)}\n".encode()


@lru_cache(maxsize=16)
def read_log(content: bytes) -> DecisionLog:
    """Read all that can be read. A line may also be a whole list, as release 0.3 stored them."""
    values, is_damaged = [], False
    for line in filter(None, content.splitlines()):
        try:
            value = json.loads(line)
            values += value if isinstance(value, list) else [value]
        except (ValueError, RecursionError):
            values += whole_values(line)
            is_damaged = True
    by_id: dict[str, Decision] = {}
    for number, value in enumerate(values):
        if decision := _as_decision(value):
            by_id.setdefault(str(decision.get("id", number)), decision)
    undone = {decision["undo"] for decision in by_id.values() if "undo" in decision}
    standing = [
        decision
        for decision_id, decision in by_id.items()
        if decision_id not in undone and "undo" not in decision
    ]
    return DecisionLog(standing, list(by_id), is_damaged)


def _as_decision(value: object) -> Decision | None:
    match value:
        case [str(bag_id), list(names)]:  # a correction of release 0.2
            return {"label": {bag_id: names}}
        case dict() if any(isinstance(value.get(key) or None, kind) for key, kind in KINDS.items()):
            return value
    return None
