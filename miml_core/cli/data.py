"""The commands about data sets: fetch, info and convert."""

import csv
import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.files import typed_path
from miml_core._runtime.workspace import process_workspace
from miml_core.catalog.download import saving_if_possible
from miml_core.catalog.named_sets import (
    CATALOG,
    catalog_entry,
    load_dataset,
    needed_downloads,
)
from miml_core.cli import note
from miml_core.cli.output import show
from miml_core.cli.progress import progress_bar
from miml_core.datasets import summary
from miml_core.datasets.choices import GENERATOR_OPTIONS
from miml_core.datasets.dataset import Dataset
from miml_core.io.options import OPTIONS, is_own_generator
from miml_core.io.reading import read_dataset
from miml_core.io.writing.exports import write_dataset
from miml_core.media.bagging import rebag
from miml_core.media.pretrained import MODELS
from miml_core.views.writers.text import plain_table

BAGGING_OPTIONS = {"generator", *GENERATOR_OPTIONS}
"""The reading options that apply to a catalog set too."""
Options = Mapping[str, Any]


def read_options(arguments: Namespace) -> Options:
    """Give the reading options that were typed, as `read_dataset` takes them."""
    options = {}
    for option, about in OPTIONS.items():
        value = getattr(arguments, option, None)
        if value is None:
            continue
        if about["multiple"]:
            value = tuple(name for row in csv.reader(value, skipinitialspace=True) for name in row)
        options[option] = value
    return options


def catalog_name(words: Sequence[str]) -> str | None:
    """Give the catalog set that DATA names. That wins over a file, which ./NAME reaches."""
    first = words[0].lower()
    return first if len(words) == 1 and first in CATALOG else None


def load(words: Sequence[str], options: Options) -> Dataset:
    """Load the one set that DATA names, with the bags that the options ask for."""
    name = catalog_name(words)
    paths = list(map(typed_path, words))
    with progress_bar(), process_workspace().active():
        if not name:
            _require_files(paths)
            data = read_dataset(*paths, **options)
        elif unused := options.keys() - BAGGING_OPTIONS:
            raise MIMLError(f"{_first_flag(unused)} applies to files, and {name} is a catalog set.")
        else:
            data = from_catalog(name)
        generator = options.get("generator", data.generator)
        settings = {key: options[key] for key in GENERATOR_OPTIONS if key in options}
        # Files have just been made into bags in this way, unless they held a whole set.
        is_whole = name or any(path.suffix.lower() == ".miml" for path in paths)
        if is_own_generator(generator) and data.pictures and not is_whole:
            return data
        if generator != data.generator or (name and options) or (is_whole and settings):
            if generator is None:
                raise MIMLError(f"{_first_flag(settings)} applies only to sounds.")
            data = rebag(data, generator, **settings)
    return data


def _first_flag(options: Iterable[str]) -> str:
    return f"--{min(options).replace('_', '-')}"


def _require_files(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.exists():
            continue
        if str(path).lower() in CATALOG:
            raise MIMLError(
                f"{path} is a catalog set, and nothing can be joined to it. Name it alone, or use "
                "`miml rank` for several sets."
            )
        raise MIMLError(f"{path} is no file, folder or catalog set ({', '.join(CATALOG)}).")


def from_catalog(name: str) -> Dataset:
    """Load a catalog set, even if the data folder is too full or read-only to keep it."""
    with saving_if_possible():
        return _fetched(name)


def _fetched(name: str) -> Dataset:
    """Load a catalog set, and first say what is downloaded for it, and on what terms."""
    entry = catalog_entry(name)
    for file in needed_downloads(name):
        about = f"{file.size / 1e6:.1f} MB. {entry.credit} {entry.terms}"
        print(f"Fetching {file.address} ({about})", file=sys.stderr)
    return load_dataset(name)


def save_set(data: Dataset, file: str) -> None:
    for path in write_dataset(data, typed_path(file)):
        note(f"wrote {path}")


def fetch(arguments: Namespace) -> None:
    for name in arguments.names:
        require_choice("data set", name, [*CATALOG, *MODELS])
    for name in arguments.names:
        with progress_bar():
            if name in MODELS:
                folder = MODELS[name].folder()
                about = f"its files are in {folder}"
            else:
                data = _fetched(name)
                about = f"{len(data):,} bags. {data.terms}"
        show(f"{name} is ready: {about}")


def info(arguments: Namespace) -> None:
    data = load(arguments.data, read_options(arguments))
    facts = summary.info(data)
    if arguments.json:
        show(json.dumps(facts, indent=2))
        return
    counts = pd.DataFrame({"Label": facts["label_names"], "Bags": facts["label_counts"]})
    counts = counts[: len(data.named_labels)]
    if data.label_titles:
        counts.insert(1, "In full", data.shown_labels)
    parts = (
        f"{data.name}: {len(data):,} bags, {data.n_instances:,} instances",
        data.description,
        plain_table(summary.characteristics(data)),
        plain_table(counts) if len(counts) else "",
        f"Details: {', '.join(data.details)}." if len(data.details.columns) else "",
        f"{data.credit} {data.terms}".strip(),
    )
    show("\n\n".join(filter(None, parts)))


def convert(arguments: Namespace) -> None:
    data = load(arguments.data, read_options(arguments))
    for path in write_dataset(data, typed_path(arguments.output)):
        show(f"Wrote {path}")
