"""An estimator's parameters, declared once in its signature: `r: Annotated[int, Whole(...)] = 10`.

Validation, the command's flags and the pages' controls all come from these declarations.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any, ClassVar

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core.datasets.choices import OFFERED_DISTANCES


@dataclass(frozen=True)
class Parameter(ABC):
    """`name` and `default` are filled in from the signature.

    `grid` has the values worth trying when tuning. A parameter that `follows_protocol` takes the
    experiment's setting of the same name, and has no flag or control of its own.
    """

    title: str
    help: str
    _: KW_ONLY
    grid: tuple[Any, ...] = ()
    follows_protocol: bool = False
    name: str = ""
    default: Any = None

    @abstractmethod
    def check(self, value: Any) -> None:
        """Refuse a value that the estimator cannot work with."""

    @abstractmethod
    def parse(self, typed: str) -> Any:
        """The value of what was typed in a flag, a control or an address."""

    def values_to_try(self, present: Any, n_bags: int) -> tuple[Any, ...]:
        """Where a sweep of it starts, on so many training bags."""
        return self.grid or tuple(dict.fromkeys(self._alternatives(present)))

    @abstractmethod
    def _alternatives(self, present: Any) -> Iterable[Any]: ...


@dataclass(frozen=True)
class Switch(Parameter):
    """A parameter that is on or off.

    Args:
        title, help: a few words for the control, and one line on what it does.
        grid: the values worth trying when tuning.

    Example:
        >>> Switch("Weighted", "Nearer bags count more.").parse("TRUE")
        True
    """

    def check(self, value: Any) -> None:
        if isinstance(value, str) or value not in (True, False):
            raise MIMLError(f"{self.name} must be True or False, not {value!r}.")

    def parse(self, typed: str) -> bool:
        require_choice(f"value of {self.name}", typed.strip().lower(), ("true", "false"))
        return typed.strip().lower() == "true"

    def _alternatives(self, present: bool) -> Iterable[bool]:
        return False, True


@dataclass(frozen=True)
class OneOf(Parameter):
    """A parameter that is one of a few words.

    Args:
        title, help: a few words for the control, and one line on what it does.
        words: the allowed values.
        grid: the values worth trying when tuning.

    Example:
        >>> OneOf("Pooling", "How instances are merged.", ("mean", "max")).parse("Max")
        'max'
    """

    words: Collection[str]

    def check(self, value: Any) -> None:
        require_choice(self.title.lower(), value, self.words)

    def parse(self, typed: str) -> str:
        word = {word.lower(): word for word in self.words}.get(typed.strip().lower(), typed)
        self.check(word)
        return word

    def _alternatives(self, present: str) -> Iterable[str]:
        return self.words


@dataclass(frozen=True)
class Number(Parameter):
    """Flags and controls offer `low` to `high`. `words` are allowed in place of a number."""

    low: Any
    high: Any
    words: tuple[str, ...] = ()
    kind: ClassVar[type]

    def _refusal(self, needed: str, value: Any) -> MIMLError:
        words = "".join(f', or "{word}"' for word in self.words)
        return MIMLError(f"{self.name} must be {needed}{words}, not {value!r}.")

    def _alternatives(self, present: Any) -> Iterable[Any]:
        if isinstance(present, str):
            return self.words
        near: list[float]
        if isinstance(present, int):
            near = [
                present // 2,
                present,
                max(2 * present, present + 1),
                max(present + 2, 2 * present),
            ]
        else:
            near = [float(f"{present * factor:.2g}") for factor in (0.3, 1, 3)]
        return (value for value in near if self.low <= value <= self.high)

    def _is_word(self, value: Any) -> bool:
        return isinstance(value, str) and value in self.words

    def parse(self, typed: str) -> Any:
        text = typed.strip().lower()
        if text in self.words:
            return text
        with suppress(ValueError):
            if self.low <= (value := self.kind(text)) <= self.high:
                return value
        number = "a whole number" if self.kind is int else "a number"
        raise self._refusal(f"{number} from {self.low:g} to {self.high:g}", typed)


@dataclass(frozen=True)
class Whole(Number):
    """A parameter that is a whole number of at least `low`.

    Args:
        title, help: a few words for the control, and one line on what it does.
        low, high: the range that flags and controls offer.
        words: values allowed in place of a number, such as "auto".
        counts_bags: whether it is a number of neighbors, whose default shrinks on a small set.
        grid: the values worth trying when tuning.

    Example:
        >>> Whole("Neighbors", "How many bags vote.", 1, 100, grid=(3, 10)).parse("7")
        7
    """

    counts_bags: bool = False
    kind = int

    def values_to_try(self, present: Any, n_bags: int) -> tuple[Any, ...]:
        values = super().values_to_try(present, n_bags)
        return tuple(v for v in values if not self.counts_bags or v < n_bags) or (self.low,)

    def check(self, value: Any) -> None:
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        if not (self._is_word(value) or (is_whole and value >= self.low)):
            raise self._refusal(f"a whole number of at least {self.low}", value)


@dataclass(frozen=True)
class Positive(Number):
    """A parameter that is a number above 0.

    Args:
        title, help: a few words for the control, and one line on what it does.
        low, high: the range that flags and controls offer.
        words: values allowed in place of a number, such as "scale".
        most: the largest value that makes sense, if there is one.
        grid: the values worth trying when tuning.

    Example:
        >>> Positive("Penalty", "Higher fits more closely.", 0.001, 1000).parse("1e-2")
        0.01
    """

    most: float = inf
    kind = float

    def check(self, value: Any) -> None:
        is_finite = isinstance(value, Real) and isfinite(value)
        if not (self._is_word(value) or (is_finite and 0 < value <= self.most)):
            bound = f" and at most {self.most:g}" if isfinite(self.most) else ""
            raise self._refusal(f"a number above 0{bound}", value)


@cache
def declared_parameters(estimator: type) -> dict[str, Parameter]:
    """The arguments of an estimator class that are annotated with a `Parameter`."""
    found = {}
    for name, argument in inspect.signature(estimator).parameters.items():
        for note in getattr(_annotation(estimator, argument), "__metadata__", ()):
            if isinstance(note, Parameter):
                found[name] = replace(note, name=name, default=argument.default)
    return found


def _annotation(estimator: type, argument: inspect.Parameter) -> Any:
    """Under `from __future__ import annotations` it is text, and may name what is not imported."""
    if not isinstance(argument.annotation, str):
        return argument.annotation
    with suppress(NameError):
        return inspect.signature(estimator, eval_str=True).parameters[argument.name].annotation
    return None


@dataclass(frozen=True)
class _Undeclared(Number):
    """A number of which nothing is known but its default. The estimator itself must check it."""

    def check(self, value: Any) -> None:
        pass

    def parse(self, typed: str) -> Any:
        with suppress(ValueError):
            if isfinite(value := type(self.default)(typed)):
                return value
        raise self._refusal(
            "a whole number" if isinstance(self.default, int) else "a number", typed
        )


@cache
def settable_parameters(estimator: type) -> dict[str, Parameter]:
    """Those that get a flag and a control: the declared ones, and any other number or switch."""
    declared, found = declared_parameters(estimator), {}
    for name, argument in inspect.signature(estimator).parameters.items():
        known: dict[str, Any] = {"name": name, "default": argument.default}
        about = name.replace("_", " "), f"The default is {argument.default}."
        if name in declared:
            found[name] = declared[name]
        elif isinstance(argument.default, bool):
            found[name] = Switch(*about, **known)
        elif isinstance(argument.default, int | float) and name != "random_state":
            found[name] = _Undeclared(*about, -inf, inf, **known)
    return {name: one for name, one in found.items() if not one.follows_protocol}


@dataclass(frozen=True)
class DistanceChoice(OneOf):
    """A distance's name, or the user's own function or BagDistance."""

    def check(self, value: Any) -> None:
        if not callable(value):
            super().check(value)


OWN_DISTANCE = DistanceChoice(
    "Bag distance", "How the distance between two bags is measured.", OFFERED_DISTANCES
)
CHOSEN_DISTANCE = replace(OWN_DISTANCE, follows_protocol=True)
GAMMA = Positive(
    "Kernel gamma",
    'Higher makes the kernel narrower; "scale" sets it from the spread of the data.',
    1e-9,
    1e6,
    ("scale",),
    grid=("scale", 0.01, 0.1, 1.0),
)
PENALTY = Positive(
    "Penalty C",
    "Higher fits the training bags more closely.",
    1e-6,
    1e6,
    grid=(0.1, 1.0, 10.0, 100.0),
)
