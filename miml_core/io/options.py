"""What a user may say about their files. Free of heavy imports: the command's help lists it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields
from typing import Any

from miml_core._runtime.errors import require_choice
from miml_core.datasets.choices import (
    DEFAULT_GENERATOR,
    DEFAULT_TEXT_GENERATOR,
    GENERATOR_OPTIONS,
    GENERATORS,
    OFFERED_GENERATORS,
)

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
LABEL_SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "space": " ",
    "slash": "/",
    "plus": "+",
    "hash": "#",
    "ampersand": "&",
    "underscore": "_",
    "hyphen": "-",
    "and": " and ",
    "none": "",
}
NO_GROUPS = "none"
ENCODINGS = (
    "utf-8",
    "utf-16",
    "cp1252",
    "cp1250",
    "cp1251",
    "mac-roman",
    "gb18030",
    "big5",
    "shift-jis",
    "euc-kr",
)
ORIENTATIONS = ("rows", "columns")
_MARK_NAMES = {mark: name for name, mark in (SEPARATORS | DECIMALS | LABEL_SEPARATORS).items()}


def is_own_generator(generator: object) -> bool:
    """Tell whether this is a user's function, or the place of one that the command line names."""
    name = str(generator)
    return callable(generator) or (name in OFFERED_GENERATORS and name not in GENERATORS)


def _option(title: str, help: str, *, multiple: bool = False, choices: Collection[str] = ()) -> Any:
    about = {"title": title, "help": help, "multiple": multiple, "choices": tuple(choices)}
    return field(default=None, metadata=about)


@dataclass(frozen=True)
class ReadOptions:
    """What a user says of their files. What is None is worked out from them, or asked about."""

    bag_column: str | None = _option(
        "Bag id column", "the column that says which bag, or which file, each row belongs to"
    )
    label_columns: tuple[str, ...] | None = _option(
        "Label columns",
        "the columns with the labels: a column of 0 and 1 for each label, or one column of names",
        multiple=True,
    )
    ignore_columns: tuple[str, ...] | None = _option(
        "Columns to leave out", "the columns that are not to be read at all", multiple=True
    )
    separator: str | None = _option(
        "Cell separator", "the character between the cells of a text table", choices=SEPARATORS
    )
    decimal: str | None = _option(
        "Decimal mark", "whether a table writes one and a half as 1.5 or as 1,5", choices=DECIMALS
    )
    label_separator: str | None = _option(
        "Separator of label names",
        "what stands between several label names in one cell or folder name; with none, each is "
        "one name",
        choices=LABEL_SEPARATORS,
    )
    sheet: str | None = _option("Sheet", "the sheet of a workbook that holds the table")
    bags_variable: str | None = _option(
        "Variable with the bags",
        "the MATLAB variable that holds the bags, or the array with the features in an .npz or .h5 "
        "file",
    )
    labels_variable: str | None = _option(
        "Variable with the labels", "the MATLAB variable, or the array, that holds the labels"
    )
    instances_in: str | None = _option(
        "Instances of a MATLAB bag",
        "whether each instance is a row or a column of its bag's matrix",
        choices=ORIENTATIONS,
    )
    labels_in: str | None = _option(
        "Labels of the MATLAB matrix",
        "whether each label is a row or a column of the label matrix",
        choices=ORIENTATIONS,
    )
    data_file: str | None = _option(
        "File to read", "the file to read, if several of them have features"
    )
    test_file: str | None = _option(
        "File with the test bags", "which of two files has the test bags; the other is trained on"
    )
    label_file: str | None = _option(
        "File with the labels",
        "the table that has the labels, or the XML file that lists an ARFF file's labels",
    )
    generator: str | Callable | None = _option(  # noqa: RUF009 (it gives a field)
        "Bag generator",
        "how each photo, document or sound is cut into instances and described by numbers "
        f"(default: {DEFAULT_GENERATOR}, {DEFAULT_TEXT_GENERATOR} or cepstra); on the command "
        "line, FILE.py:FUNCTION names a model of your own for photos",
        choices=GENERATORS,
    )
    group_column: str | None = _option(
        "Group column",
        "the column that says which bags belong together, such as those of one patient, so that "
        f"they are never split between training and testing; {NO_GROUPS} reads no groups",
    )
    text_columns: tuple[str, ...] | None = _option(
        "Text columns",
        "the columns that make up each document, if the bags are to be made from text",
        multiple=True,
    )
    missing: str | None = _option(
        "Instances with missing values",
        "whether to drop the instances that lack a value, or to fill in that feature's median; "
        "without it, such a file is refused",
        choices=("drop", "fill"),
    )
    unknown_labels: str | None = _option(
        "Label cells that mean unknown",
        "which cells in a column of names mean that nobody has labelled the bag: NA and the like "
        "(na, the default), empty cells too (empty), or no cells (none)",
        choices=("na", "empty", "none"),
    )
    unlisted: str | None = _option(
        "Bags missing from the label table",
        "whether to keep the bags that the label table does not list, as unlabelled bags (the "
        "default), or to drop them",
        choices=("keep", "drop"),
    )
    single_label: str | None = _option(
        "A set with only one label",
        "whether to split a set's only label into two, for having it and not having it, or to keep "
        "it as one",
        choices=("split", "keep"),
    )
    unknown_flags: str | None = _option(
        "Blank or -1 among 0s and 1s",
        "whether a single blank, ? or -1 in a label column means that the label is absent, or that "
        "the whole bag is unlabelled",
        choices=("absent", "unlabelled"),
    )
    encoding: str | None = _option(
        "Text encoding",
        "how text files are encoded (default: utf-8); Excel and Windows often write cp1252 or "
        "utf-16",
    )
    window: str | None = _option(
        "Length of an instance", "how many seconds of sound make one instance (default: 1)"
    )
    band: str | None = _option(
        "Frequencies",
        "the range of frequencies that describe a sound, in Hz (default: 0-11025, or less if a "
        "recording holds less)",
    )
    bag_seconds: str | None = _option(
        "Length of a bag",
        "how many seconds make one bag when a long recording is cut into several (default: 10)",
    )
    detail_columns: tuple[str, ...] | None = _option(
        "Detail columns",
        "the columns that tell about a bag but are no features, such as a site or a date; they are "
        "shown and can be searched",
        multiple=True,
    )

    @property
    def for_generator(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in GENERATOR_OPTIONS if getattr(self, name)}

    def __post_init__(self) -> None:
        for option, declared in OPTIONS.items():
            value = getattr(self, option)
            if value is None or (option == "generator" and is_own_generator(value)):
                continue
            if declared["multiple"]:
                value = (value,) if isinstance(value, str) else tuple(map(str, value))
            elif declared["choices"]:
                value = _MARK_NAMES.get(str(value), value)
                require_choice(option, value, declared["choices"])
            else:
                value = "-".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
            object.__setattr__(self, option, value)
        try:
            b" ".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError):
            require_choice("encoding", self.encoding, ENCODINGS)


OPTIONS = {option.name: option.metadata for option in fields(ReadOptions)}


def option_name(option: str) -> str:
    """Spell an option as messages name it. A page puts its control's title in that place."""
    return f"{option} (--{option.replace('_', '-')})"
