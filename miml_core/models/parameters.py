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
from typing import Any, ClassVar, TypeVar, dataclass_transform

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core.datasets.choices import OFFERED_DISTANCES

T = TypeVar("T")


@dataclass(frozen=True)
class Parameter(ABC):
    """The declaration of one parameter of an estimator.

    `name` and `default` are filled in from the signature. `grid` has the values worth trying when
    tuning. A parameter that `follows_protocol` takes the experiment's setting of the same name,
    and has no flag or control of its own.
    """

    title: str
    help: str
    _: KW_ONLY
    grid: tuple[Any, ...] = ()
    follows_protocol: bool = False
    name: str = ""
    default: Any = None

    @abstractmethod
    def check(self, value: object) -> None:
        """Refuse a value that the estimator cannot work with."""

    @abstractmethod
    def parse(self, typed: str) -> Any:
        """Read what was typed in a flag, a control or an address."""

    def values_to_try(self, present: Any, n_bags: int) -> tuple[Any, ...]:
        """List the values with which a sweep of this parameter starts.

        Parameters
        ----------
        present : object
            The parameter's present value, around which to look if there is no `grid`.
        n_bags : int
            The number of training bags.

        Returns
        -------
        tuple
            The values, in the order to try them.
        """
        return self.grid or tuple(dict.fromkeys(self._alternatives(present)))

    @abstractmethod
    def _alternatives(self, present: Any) -> Iterable[object]: ...


@dataclass(frozen=True)
class Switch(Parameter):
    """The declaration of a parameter that is on or off.

    Parameters
    ----------
    title : str
        A few words, for the control.
    help : str
        One line on what the parameter does.
    grid : tuple, default=()
        The values worth trying when tuning.
    follows_protocol : bool, default=False
        Whether it takes the experiment's setting of the same name, and has no flag or control.
    name : str, default=""
        Leave this out: it is filled in from the estimator's signature.
    default : object, default=None
        Leave this out too: it is filled in likewise.

    Examples
    --------
    >>> from miml_core import Switch
    >>> Switch("Weighted", "Nearer bags count more.").parse("TRUE")
    True
    """

    def check(self, value: object) -> None:
        """Refuse a value that is neither True nor False.

        Parameters
        ----------
        value : object
            The value that the estimator was given.

        Raises
        ------
        MIMLError
            If the value is not allowed.
        """
        if isinstance(value, str) or value not in (True, False):
            raise MIMLError(f"{self.name} must be True or False, not {value!r}.")

    def parse(self, typed: str) -> bool:
        """Read "true" or "false", in any letter case.

        Parameters
        ----------
        typed : str
            The text from a flag, a control or an address.

        Returns
        -------
        bool
            The value.
        """
        require_choice(f"value of {self.name}", typed.strip().lower(), ("true", "false"))
        return typed.strip().lower() == "true"

    def _alternatives(self, present: bool) -> Iterable[bool]:
        return False, True


@dataclass(frozen=True)
class OneOf(Parameter):
    """The declaration of a parameter that is one of a few words.

    Parameters
    ----------
    title : str
        A few words, for the control.
    help : str
        One line on what the parameter does.
    words : collection of str
        The allowed values.
    grid : tuple, default=()
        The values worth trying when tuning.
    follows_protocol : bool, default=False
        Whether it takes the experiment's setting of the same name, and has no flag or control.
    name : str, default=""
        Leave this out: it is filled in from the estimator's signature.
    default : object, default=None
        Leave this out too: it is filled in likewise.

    Examples
    --------
    >>> from miml_core import OneOf
    >>> OneOf("Pooling", "How instances are merged.", ("mean", "max")).parse("Max")
    'max'
    """

    words: Collection[str]

    def check(self, value: object) -> None:
        """Refuse a value that is none of the words.

        Parameters
        ----------
        value : object
            The value that the estimator was given.

        Raises
        ------
        MIMLError
            If the value is not allowed.
        """
        require_choice(self.title.lower(), value, self.words)

    def parse(self, typed: str) -> str:
        """Read one of the words, in any letter case.

        Parameters
        ----------
        typed : str
            The text from a flag, a control or an address.

        Returns
        -------
        str
            The word, as it was declared.
        """
        word = {word.lower(): word for word in self.words}.get(typed.strip().lower(), typed)
        self.check(word)
        return word

    def _alternatives(self, present: str) -> Iterable[str]:
        return self.words


@dataclass(frozen=True)
class Number(Parameter):
    """The declaration of a number, which flags and controls offer from `low` to `high`.

    `words` are allowed in place of a number.
    """

    low: float
    high: float
    words: tuple[str, ...] = ()
    kind: ClassVar[type]

    def _refusal(self, needed: str, value: object) -> MIMLError:
        words = "".join(f', or "{word}"' for word in self.words)
        return MIMLError(f"{self.name} must be {needed}{words}, not {value!r}.")

    def _alternatives(self, present: Any) -> Iterable[object]:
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

    def _is_word(self, value: object) -> bool:
        return isinstance(value, str) and value in self.words

    def parse(self, typed: str) -> Any:
        """Read a number from `low` to `high`, or one of the words.

        Parameters
        ----------
        typed : str
            The text from a flag, a control or an address.

        Returns
        -------
        int, float or str
            The number, or the word.
        """
        text = typed.strip().lower()
        if text in self.words:
            return text
        with suppress(ValueError):
            value = self.kind(text)
            if self.low <= value <= self.high:
                return value
        number = "a whole number" if self.kind is int else "a number"
        raise self._refusal(f"{number} from {self.low:g} to {self.high:g}", typed)


@dataclass(frozen=True)
class Whole(Number):
    """The declaration of a parameter that is a whole number of at least `low`.

    Parameters
    ----------
    title : str
        A few words, for the control.
    help : str
        One line on what the parameter does.
    low : int
        The least value.
    high : int
        The largest value that flags and controls offer.
    words : tuple of str, default=()
        Values that are allowed in place of a number, such as "auto".
    counts_bags : bool, default=False
        Whether it is a number of neighbors, whose default shrinks on a small set.
    grid : tuple, default=()
        The values worth trying when tuning.
    follows_protocol : bool, default=False
        Whether it takes the experiment's setting of the same name, and has no flag or control.
    name : str, default=""
        Leave this out: it is filled in from the estimator's signature.
    default : object, default=None
        Leave this out too: it is filled in likewise.

    Examples
    --------
    >>> from miml_core import Whole
    >>> Whole("Neighbors", "How many bags vote.", 1, 100, grid=(3, 10)).parse("7")
    7
    """

    low: int
    high: int
    counts_bags: bool = False
    kind = int

    def values_to_try(self, present: Any, n_bags: int) -> tuple[Any, ...]:
        """List the values with which a sweep starts, without any that need too many bags.

        Parameters
        ----------
        present : object
            The parameter's present value, around which to look if there is no `grid`.
        n_bags : int
            The number of training bags.

        Returns
        -------
        tuple
            The values, in the order to try them.
        """
        values = super().values_to_try(present, n_bags)
        return tuple(value for value in values if not self.counts_bags or value < n_bags) or (
            self.low,
        )

    def check(self, value: Any) -> None:
        """Refuse a value that is neither a whole number of at least `low` nor one of the words.

        Parameters
        ----------
        value : object
            The value that the estimator was given.

        Raises
        ------
        MIMLError
            If the value is not allowed.
        """
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        if not (self._is_word(value) or (is_whole and value >= self.low)):
            raise self._refusal(f"a whole number of at least {self.low}", value)


@dataclass(frozen=True)
class Positive(Number):
    """The declaration of a parameter that is a number above 0.

    Parameters
    ----------
    title : str
        A few words, for the control.
    help : str
        One line on what the parameter does.
    low, high : float
        The range that flags and controls offer.
    words : tuple of str, default=()
        Values that are allowed in place of a number, such as "scale".
    most : float, default=inf
        The largest value that makes sense.
    grid : tuple, default=()
        The values worth trying when tuning.
    follows_protocol : bool, default=False
        Whether it takes the experiment's setting of the same name, and has no flag or control.
    name : str, default=""
        Leave this out: it is filled in from the estimator's signature.
    default : object, default=None
        Leave this out too: it is filled in likewise.

    Examples
    --------
    >>> from miml_core import Positive
    >>> Positive("Penalty", "Higher fits more closely.", 0.001, 1000).parse("1e-2")
    0.01
    """

    most: float = inf
    kind = float

    def check(self, value: Any) -> None:
        """Refuse a value that is neither a number above 0, up to `most`, nor one of the words.

        Parameters
        ----------
        value : object
            The value that the estimator was given.

        Raises
        ------
        MIMLError
            If the value is not allowed.
        """
        is_finite = isinstance(value, Real) and isfinite(value)
        if not (self._is_word(value) or (is_finite and 0 < value <= self.most)):
            bound = f" and at most {self.most:g}" if isfinite(self.most) else ""
            raise self._refusal(f"a number above 0{bound}", value)


@dataclass_transform(eq_default=False)
def estimator_fields(estimator: type[T]) -> type[T]:
    """Give an estimator the `__init__` that scikit-learn asks for, which only stores its fields."""
    return dataclass(estimator, eq=False, repr=False)


@cache
def declared_parameters(estimator: type) -> dict[str, Parameter]:
    """Find the arguments of an estimator class that are annotated with a `Parameter`."""
    signature = inspect.signature(estimator)
    # Under `from __future__ import annotations` they are text, and may name what is not imported.
    with suppress(NameError):
        signature = inspect.signature(estimator, eval_str=True)
    return {
        name: replace(note, name=name, default=argument.default)
        for name, argument in signature.parameters.items()
        for note in getattr(argument.annotation, "__metadata__", ())
        if isinstance(note, Parameter)
    }


@dataclass(frozen=True)
class _Undeclared(Number):
    """A number of which nothing is known but its default. The estimator itself must check it."""

    def check(self, value: object) -> None:
        pass

    def parse(self, typed: str) -> Any:
        with suppress(ValueError):
            value = type(self.default)(typed)
            if isfinite(value):
                return value
        raise self._refusal(
            "a whole number" if isinstance(self.default, int) else "a number", typed
        )


@cache
def settable_parameters(estimator: type) -> dict[str, Parameter]:
    """Find what gets a flag and a control: declared parameters, and other numbers and switches."""
    declared, settable = declared_parameters(estimator), {}
    for name, argument in inspect.signature(estimator).parameters.items():
        default = argument.default
        title, help = name.replace("_", " "), f"The default is {default}."
        if name in declared:
            if not declared[name].follows_protocol:
                settable[name] = declared[name]
        elif isinstance(default, bool):
            settable[name] = Switch(title, help, name=name, default=default)
        elif isinstance(default, int | float) and name != "random_state":
            settable[name] = _Undeclared(title, help, -inf, inf, name=name, default=default)
    return settable


@dataclass(frozen=True)
class DistanceChoice(OneOf):
    """The declaration of a bag distance: a name, or the user's own function or BagDistance."""

    def check(self, value: object) -> None:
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
