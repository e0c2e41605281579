"""The last resort: what a file probably means, where neither a signature nor an option says.

Nothing here decides or records anything. A guess is a value, which `ReadRequest.settle` weighs.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Guess(NamedTuple):
    """The `likely` answers. `problem` says why to ask, and `notice` is told if it is taken."""

    likely: Sequence[str]
    problem: str = ""
    notice: str = ""
