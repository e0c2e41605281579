"""The one error that users are meant to see."""

from collections.abc import Collection
from numbers import Integral


class MIMLError(ValueError):
    """An error that the user can put right.

    It is a `ValueError`. Its message is one line, which says what is wrong, where, and the fix.

    Examples
    --------
    >>> from miml_core import bag_distances
    >>> try:
    ...     bag_distances([])
    ... except MIMLError as error:
    ...     print(error)
    There are no bags. At least one is needed.
    """


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Raise MIMLError unless `value` is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise MIMLError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")


def require_count(what: str, value: object, least: int) -> None:
    """Raise MIMLError unless `value` is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise MIMLError(f"{what} must be a whole number of at least {least}, not {value!r}.")
