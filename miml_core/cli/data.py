"""The commands about data sets: fetch, info and convert."""

import csv
import json
import sys
from argparse import Namespace
from dataclasses import fields
from typing import Any

import pandas as pd

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core.catalog.download import saving_if_possible
from miml_core.catalog.named_sets import (
    CATALOG,
    catalog_entry,
    load_dataset,
    needed_downloads,
)
from miml_core.cli import complain
from miml_core.cli.output import check_outputs, show
from miml_core.cli.progress import progress_bar
from miml_core.datasets import summary
from miml_core.datasets.choices import GENERATOR_OPTIONS
from miml_core.datasets.dataset import Dataset
from miml_core.io.options import ReadOptions
from miml_core.io.reading import read_dataset
from miml_core.io.writing.exports import write_dataset
from miml_core.media.bagging import rebag
from miml_core.views.writers.text import plain_table

_BAGGING = {"generator", *GENERATOR_OPTIONS}


def read_options(arguments: Namespace) -> dict[str, Any]:
    options = {}
    for option in fields(ReadOptions):
        value = getattr(arguments, option.name)
        if value is not None and option.metadata["multiple"]:
            value = tuple(name for row in csv.reader(value, skipinitialspace=True) for name in row)
        if value is not None:
            options[option.name] = value
    return options


def catalog_name(arguments: Namespace) -> str | None:
    """Give the catalog set that DATA names. That wins over a file, which ./NAME reaches."""
    first = arguments.data[0].lower()
    return first if len(arguments.data) == 1 and first in CATALOG else None


def load(arguments: Namespace) -> Dataset:
    options = read_options(arguments)
    with progress_bar():
        if name := catalog_name(arguments):
            if unused := options.keys() - _BAGGING:
                flag = min(unused).replace("_", "-")
                raise MIMLError(f"--{flag} applies to files, and {name} is a catalog set.")
            data = from_catalog(name)
        else:
            paths = [typed_path(given) for given in arguments.data]
            if missing := [path for path in paths if not path.exists()]:
                if str(missing[0]).lower() in CATALOG:
                    raise MIMLError(
                        f"{missing[0]} is a catalog set, and nothing can be joined to it. Name it "
                        "alone, or use `miml rank` for several sets."
                    )
                raise MIMLError(
                    f"{missing[0]} is no file, folder or catalog set ({', '.join(CATALOG)})."
                )
            data = read_dataset(*paths, **options)
        generator = options.get("generator", data.generator)
        own = {key: options[key] for key in GENERATOR_OPTIONS if key in options}
        # Files have just been made into bags in this way, unless they held a whole set.
        is_whole = name or any(path.suffix.lower() == ".miml" for path in paths)
        if generator != data.generator or (name and options) or (is_whole and own):
            if generator is None:
                raise MIMLError(f"--{min(own).replace('_', '-')} applies only to sounds.")
            data = rebag(data, generator, **own)
    check_outputs(arguments)
    return data


def load_each(arguments: Namespace) -> list[Dataset]:
    """Load every DATA as a set. Among files, catalog sets pass over the reading options."""
    each = [Namespace(**vars(arguments) | {"data": [word]}) for word in arguments.data]
    if not all(map(catalog_name, each)):
        for one in filter(catalog_name, each):
            vars(one).update(dict.fromkeys(read_options(one).keys() - _BAGGING))
    return [load(one) for one in each]


def from_catalog(name: str) -> Dataset:
    """Load a catalog set, even if the data folder is too full or read-only to keep it."""
    with saving_if_possible():
        return _fetched(name)


def _fetched(name: str) -> Dataset:
    entry = catalog_entry(name)
    for file in needed_downloads(name):
        about = f"{file.size / 1e6:.1f} MB. {entry.credit} {entry.terms}"
        print(f"Fetching {file.address} ({about})", file=sys.stderr)
    return load_dataset(name)


def save_set(data: Dataset, file: str) -> None:
    for path in write_dataset(data, typed_path(file)):
        complain("note", f"wrote {path}")


def fetch(arguments: Namespace) -> None:
    for name in arguments.names:
        catalog_entry(name)
    for name in arguments.names:
        with progress_bar():
            data = _fetched(name)
        show(f"{name} is ready: {len(data):,} bags. {data.terms}")


def info(arguments: Namespace) -> None:
    data = load(arguments)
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
    for path in write_dataset(load(arguments), typed_path(arguments.output)):
        show(f"Wrote {path}")
