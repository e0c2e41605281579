"""Readers of the values that are typed after a flag or in an address."""

from collections.abc import Callable, Collection
from math import inf
from pathlib import Path
from typing import TypeVar

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core.datasets.choices import SPLITS
from miml_core.models.registry import AUTO, owners_in, parameter_of, spelled

T = TypeVar("T")
Assignment = tuple[str, str, object]
"""The owner of a parameter, its name, and its value."""
Axis = tuple[str, tuple[str, ...]]
"""What is varied, and its values as they were typed."""


def word_of(what: str, words: Collection[str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        require_choice(what, spelled(text), words)
        return spelled(text)

    return parse


def whole_from(least: int, most: float = inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.strip().isdecimal() or not least <= int(text) <= most:
            bounds = f"of at least {least}" if most == inf else f"from {least} to {most}"
            raise MIMLError(f"{text!r} is not a whole number {bounds}.")
        return int(text)

    return parse


def list_of(parse: Callable[[str], T]) -> Callable[[str], tuple[T, ...]]:
    return lambda text: tuple(parse(part.strip()) for part in text.split(",") if part.strip())


def algorithm(text: str) -> str:
    owners_in(spelled(text))
    return spelled(text)


def labeller(text: str) -> str:
    return AUTO if spelled(text) == AUTO else algorithm(text)


def measure(text: str) -> str:
    from miml_core.models.measures import MEASURES

    return word_of("measure", MEASURES)(text)


def side(text: str) -> str:
    from miml_core.explain.distance_spec import DistanceSpec

    return str(DistanceSpec.parse(text))


def split(text: str) -> str:
    """Read a kind of split, or "by:" and the name of a detail."""
    return text if text.startswith("by:") else word_of("split", SPLITS)(text)


def folds(text: str) -> int | str:
    """Read a number, a word such as "holdout", or the name of a file."""
    if text.isdecimal():
        return int(text)
    return text if Path(text).suffix else text.lower()


def precision(text: str) -> float:
    from miml_core.labelling.trust import require_precision

    try:
        share = float(text.strip("% ").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        raise MIMLError(f"{text!r} is not a share like 0.95.") from None
    require_precision(share)
    return share


def assignment(text: str) -> Assignment:
    target, equals, value = text.rpartition("=")
    owner, dot, name = target.strip().rpartition(".")
    if not (equals and dot):
        raise MIMLError(f"{text!r} is not like mimlsvm.gamma=0.2.")
    return spelled(owner), name, parameter_of(spelled(owner), name).parse(value)


def axis(text: str) -> Axis:
    """Read a name with its values. A name alone has none, which stands for its usual ones."""
    name, equals, listed = text.rpartition("=") if "=" in text else (text, "", "")
    values = list_of(str)(listed)
    if not name.strip() or (equals and not values):
        raise MIMLError(f"{text!r} is not like C=1,10 or metric.n_centers=1,2.")
    return name.strip(), values


def spelled_assignment(value: Assignment) -> str:
    return "{}.{}={}".format(*value)


def spelled_axis(value: Axis) -> str:
    return f"{value[0]}={','.join(value[1])}".removesuffix("=")
