"""The base of all requests, whose fields are declared once for the flag, the address and the help.

This module and requests.py import nothing heavy, so that `miml --help` is instant.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.user_code import OwnCode
from miml_core.models.registry import own_code_in, spelled

if TYPE_CHECKING:
    from miml_core.datasets.dataset import Dataset

Texts = Mapping[str, Sequence[str]]
"""A request as it is typed: for each field that is given, the text after each of its flags."""


def comma_separated(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


@dataclass(frozen=True)
class Option:
    """The declaration of one field of a request, as in `fold: Annotated[int, Option(int, "…")]`.

    Attributes
    ----------
    parse, spell : callable
        From typed text to the value, and back. `parse` raises ValueError.
    flag, alias : str
        The flag without its dashes, if that is not the field's name, and a second spelling.
    key : str or None
        The name in an address, if that is not the field's. With None, the page works out the value.
    is_repeated : bool
        Whether the flag may come several times. The field is then a tuple.
    goes_stale : bool
        Whether other choices can make the value impossible, so that a page drops it in silence.
    """

    parse: Callable[[str], object]
    help: str
    metavar: str | None = None
    flag: str = ""
    alias: str = ""
    key: str | None = ""
    is_repeated: bool = False
    goes_stale: bool = False
    spell: Callable[[Any], str] = comma_separated

    def read(self, text: str) -> object:
        try:
            return self.parse(text)
        except ValueError as error:
            raise OptionError(self, str(error)) from None


class OptionError(MIMLError):
    """A value of a request is misspelled, or names what the data does not have."""

    def __init__(self, option: Option, reason: str) -> None:
        super().__init__(f"--{option.flag}: {reason}")
        self.option, self.reason = option, reason


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a view is asked to show. An address and a command line are two spellings of it.

    A subclass's first line is its command's help. `view` names the class of its view,
    and `data` has the words that name the sets on a command line.
    """

    command: ClassVar[str] = ""
    view: ClassVar[str]
    data: tuple[str, ...] = ()

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Give each field's declaration, with its flag and its key filled in."""
        return {
            field.name: replace(
                option,
                flag=option.flag or field.name,
                key=field.name if option.key == "" else option.key,
            )
            for field in fields(cls)
            for option in getattr(field.type, "__metadata__", ())
        }

    @classmethod
    def key(cls, name: str) -> str:
        """Give the name of a field in an address."""
        return str(cls.options()[name].key)

    @classmethod
    def parse(cls, texts: Texts, **values: Any) -> Self:
        """Make a request from what was typed, and from `values` that need no parsing."""
        for name, option in cls.options().items():
            if name in texts and name not in values:
                parsed = tuple(map(option.read, texts[name]))
                values[name] = parsed if option.is_repeated else parsed[-1]
        return cls(**values)

    def texts(self) -> Texts:
        """Spell the fields that are not at their defaults, as `parse` reads them."""
        texts = {}
        for name, option in self.options().items():
            value = getattr(self, name)
            if value != getattr(type(self), name):
                texts[name] = list(map(option.spell, value if option.is_repeated else [value]))
        return texts

    def words(self) -> list[str]:
        """Give the words after "miml" that ask for this."""
        words, options = [self.command, *self.data], self.options()
        for name, texts in self.texts().items():
            flag = f"--{options[name].flag}"
            for text in texts:
                if options[name].parse is switch:
                    words.append(flag if getattr(self, name) else f"--no-{flag[2:]}")
                elif text.startswith("-"):  # Alone, it would pass for a flag.
                    words.append(f"{flag}={text}")
                else:
                    words += [flag, text]
        return words

    def error(self, name: str, message: str) -> OptionError:
        return OptionError(self.options()[name], message)

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        """Give a field that must be one of `choices`. If it is not given, the first stands in."""
        typed = getattr(self, name)
        if typed is None:
            return default or next(iter(choices))
        by_folded = {choice.casefold(): choice for choice in choices}
        chosen: str = typed if typed in choices else by_folded.get(typed.strip().casefold(), typed)
        try:
            require_choice("value", chosen, choices)
        except MIMLError as error:
            raise self.error(name, str(error)) from None
        return chosen

    def label_in(self, name: str, data: "Dataset") -> int | None:
        """Give the number of the label that a field names, by its name or by its title."""
        typed = getattr(self, name)
        if typed is None:
            return None
        if typed in data.shown_labels and typed not in data.label_names:
            return data.shown_labels.index(typed)
        return data.label_names.index(self.choice(name, data.label_names))

    def bags_in(self, name: str, data: "Dataset") -> list[int]:
        """Give the numbers of the bags that a field names: none, one, or several."""
        value, bags = getattr(self, name) or (), []
        for typed in [value] if isinstance(value, str) else value:
            bag = data.find(typed)
            if bag is None:
                example = data.bag_ids[0]
                raise self.error(name, f"No bag has the id {typed!r}. Ids look like {example!r}.")
            bags.append(bag)
        return list(dict.fromkeys(bags))


def switch(text: str) -> bool:
    return text.lower() in ("true", "1")


def own_code_named(texts: Texts) -> OwnCode:
    """Find the user's code that these texts name, without loading any."""
    named: dict[str, list[str]] = defaultdict(list)
    for name, text in [(key, text) for key, given in texts.items() for text in given]:
        if name in ("grid", "parameters"):
            target, _, values = text.rpartition("=")
            named[spelled(target.rpartition(".")[2])] += values.split(",")
        elif name in ("left", "right"):
            for kind, _, value in (part.rpartition("=") for part in text.split(",")):
                named[spelled(kind) or "metric"].append(value)
        else:
            is_single = name in ("distance", "generator")
            named[name.removesuffix("s")] += [text] if is_single else text.split(",")
    learners = [f"miml-knn+{learner.strip()}" for learner in named["metric"]]
    algorithms = filter(None, map(spelled, [*named["algorithm"], *learners]))
    generators = tuple(name for name in map(spelled, named["generator"]) if ":" in name)
    code = own_code_in(algorithms, map(spelled, named["distance"]))
    return replace(code, generators=generators)
