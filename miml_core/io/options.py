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
MISSING_CHOICES = ("drop", "fill")
NO_GROUPS = "none"
UNKNOWN_LABELS = ("na", "empty", "none")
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
    fixed = {"choices": tuple(choices)} if choices else {}
    return field(
        default=None, metadata={"title": title, "help": help, "multiple": multiple, **fixed}
    )


@dataclass(frozen=True)
class ReadOptions:
    """What a user says of their files. What is None is worked out from them, or asked about."""

    bag_column: str | None = _option("Bag id column", "the column of bag ids, or of file names")
    label_columns: tuple[str, ...] | None = _option(
        "Label columns", "the 0/1 label columns, or the one column of label names", multiple=True
    )
    ignore_columns: tuple[str, ...] | None = _option(
        "Columns to leave out", "columns to leave out", multiple=True
    )
    separator: str | None = _option(
        "Cell separator", "what separates a table's cells", choices=SEPARATORS
    )
    decimal: str | None = _option("Decimal mark", "a table's decimal mark", choices=DECIMALS)
    label_separator: str | None = _option(
        "Separator of label names",
        "what separates the label names within a cell",
        choices=LABEL_SEPARATORS,
    )
    sheet: str | None = _option("Sheet", "the sheet of a workbook to read")
    bags_variable: str | None = _option(
        "Variable with the bags", "the MATLAB cell array of bags, or the array in each bag's file"
    )
    labels_variable: str | None = _option("Variable with the labels", "the MATLAB label matrix")
    instances_in: str | None = _option(
        "A bag's instances are its",
        "whether a MATLAB bag's instances are its rows or its columns",
        choices=ORIENTATIONS,
    )
    labels_in: str | None = _option(
        "The labels are the matrix's",
        "whether the labels are the MATLAB label matrix's rows or its columns",
        choices=ORIENTATIONS,
    )
    data_file: str | None = _option("File to read", "the one feature file to read, among several")
    test_file: str | None = _option(
        "File with the test bags", "which of two feature files holds the test bags"
    )
    label_file: str | None = _option(
        "File with the labels", "the label table, or an ARFF file's XML"
    )
    generator: str | Callable | None = _option(  # noqa: RUF009 (it gives a field)
        "Bag generator",
        f"how photos, documents or sounds become bags (default: {DEFAULT_GENERATOR}, "
        f"{DEFAULT_TEXT_GENERATOR}, cepstra), or your own model for photos, as FILE.py:FUNCTION",
        choices=GENERATORS,
    )
    group_column: str | None = _option(
        "Group column",
        f"the column of groups that folds keep together, such as patients, or {NO_GROUPS}",
    )
    text_columns: tuple[str, ...] | None = _option(
        "Text columns", "the columns that hold each document's text", multiple=True
    )
    missing: str | None = _option(
        "Instances with missing values",
        "drop the instances that lack a value, or fill it in with the median",
        choices=MISSING_CHOICES,
    )
    unknown_labels: str | None = _option(
        "Label cells that mean unknown",
        "which cells of label names mean unknown: NA and the like (default), empty ones too, or "
        "none",
        choices=UNKNOWN_LABELS,
    )
    unlisted: str | None = _option(
        "Bags that the labels do not list",
        "keep bags that the label table lacks, as unlabelled, or drop them (default: keep)",
        choices=("keep", "drop"),
    )
    single_label: str | None = _option(
        "A single label",
        "split a set's only label into two classes, or keep it",
        choices=("split", "keep"),
    )
    unknown_flags: str | None = _option(
        "Blank or -1 among 0s and 1s",
        "count such an unknown label as absent, or its whole bag as unlabelled",
        choices=("absent", "unlabelled"),
    )
    encoding: str | None = _option(
        "Text encoding", "how text files are encoded, such as cp1252 or utf-16 (default: utf-8)"
    )
    window: str | None = _option("Window", "the seconds of sound in an instance (default: 1)")
    band: str | None = _option(
        "Frequencies",
        "the band of a sound that is described, in Hz (default: 0-11025, "
        "or what the lowest rate holds)",
    )
    bag_seconds: str | None = _option(
        "Length of a bag", "the seconds that a long recording is cut into (default: 10)"
    )
    detail_columns: tuple[str, ...] | None = _option(
        "Detail columns",
        "columns that are never features, such as a site or a time; one that holds for a whole bag "
        "is kept with it",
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
            elif "choices" in declared:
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


@dataclass(frozen=True)
class Choice:
    """One role that the user may correct. `option` names a field of ReadOptions.

    `value` is what was understood, or None where the files leave it open.
    """

    option: str
    title: str
    candidates: tuple[str, ...]
    value: str | tuple[str, ...] | None
    multiple: bool = False
