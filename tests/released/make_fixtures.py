"""Freezes a release: run it in a checkout of that release, with the folder to fill.

python tests/released/make_fixtures.py tests/released/COMMIT
"""

import inspect
import json
import os
import sys
from pathlib import Path

import pandas as pd

import miml_core as miml
from miml_core.cli.parser import build_parser
from miml_core.visitors import Storage, VisitorStore
from tests.brute_force import learnable

VISITOR = "0" * 64
NAMES = "miml-knn citation-knn mimlsvm mimlboost mimlrbf pooled-logistic label-prior"
CALLS = {
    "compare": {
        "algorithms": [name + suffix for name in NAMES.split() for suffix in ("", "+metric")],
        "parameters": {"mimlboost": {"rounds": 3, "landmarks": 30}, "mimlsvm": {"C": 10}},
        "folds": 3,
    },
    "compare with settings": {
        "algorithms": ["miml-knn", "citation-knn+metric", "mimlsvm", "mimlrbf"],
        **{"r": 3, "c": 5, "scaling": "minmax", "distance": "minimal"},
        **{"folds": "holdout", "seed": 4, "n_jobs": 1},
    },
    "compare by default": {},
    "compare with repeats": {
        "algorithms": ["ml-knn", "mimlnn+tuned", "set-kernel", "miml-knn+calibrated"],
        **{"folds": 2, "split": "stratified", "repeats": 2},
    },
    "sweep of a grid": {"algorithm": "mimlsvm", "grid": {"C": [1, 10]}, "folds": 2},
    "sweep": {"r": [2, 10], "c": [0, 20], "folds": 3},
    "sweep with a metric": {"r": [3], "c": [0, 4], "algorithm": "citation-knn+metric", "folds": 2},
}


def signature(name):
    if name == "MIMLError":
        return []
    return [
        [one.name, one.kind.name, repr(one.default)]
        for one in inspect.signature(getattr(miml, name)).parameters.values()
    ]


def flags():
    commands = build_parser()._subparsers._group_actions[0].choices
    return {name: sorted(one._option_string_actions) for name, one in commands.items()}


def documents():
    texts = [
        f"{kind} note {n}\nThe {kind} was seen." for n in range(3) for kind in ("otter", "heron")
    ]
    frame = pd.DataFrame({"id": list("abcdef"), "text": texts, "labels": ["otter", "heron"] * 3})
    return miml.Dataset.from_frame(frame, name="notes", text_columns=["text"])


def store_as_a_visitor(data, folder):
    """Leaves the files of a visitor's set in `folder`/uploads."""
    os.environ["MIML_DATA_DIR"] = str(folder)
    VisitorStore.of(VISITOR, Storage()).add(data, ["photos.zip", "--generator", "grid-2"])


def main(folder):
    pictures = miml.load_dataset("outfits").sample(3)
    miml.write_dataset(pictures, folder / "dataset.miml")
    miml.write_dataset(documents(), folder / "documents.miml")
    store_as_a_visitor(pictures, folder)

    results = {}
    for title, arguments in CALLS.items():
        rows = getattr(miml, title.split()[0])(learnable(140), **arguments)
        figures = rows.drop(columns=rows.filter(like="seconds").columns).round(9)
        results[title] = {
            "arguments": arguments,
            "columns": list(rows),
            "csv": figures.to_csv(index=False),
        }
    interface = {
        "signatures": {name: signature(name) for name in miml.__all__},
        "flags": flags(),
        "results": results,
    }
    (folder / "interface.json").write_text(json.dumps(interface) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
