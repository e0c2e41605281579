"""Freezes a release: run it in a checkout of that release, with the folder to fill.

python tests/released/make_fixtures.py tests/released/COMMIT
"""

import inspect
import json
import os
import pickle
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import miml_core as miml
from miml_core.cli.parser import build_parser
from miml_core.evaluation import standings
from pages.ui.server.shelf import Shelf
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


def estimators():
    stump = DecisionTreeClassifier(max_depth=1)
    return {
        "MIMLkNN": miml.MIMLkNN(3, 5, "maximal", True),
        "CitationKNN": miml.CitationKNN(4, 2),
        "MIMLSVM": miml.MIMLSVM(),
        "MIMLBoost": miml.MIMLBoost(3, 10),
        "MIMLBoost on stumps": miml.MIMLBoost(2, estimator=stump),
        "MIMLRBF": miml.MIMLRBF(),
        "PooledLogistic": miml.PooledLogistic(),
        "LabelPrior": miml.LabelPrior(),
        "MIMLMetricLearner": make_pipeline(miml.MIMLMetricLearner("all", 2, 2), miml.MIMLkNN()),
        "BagScaler": make_pipeline(miml.BagScaler(), miml.MLkNN(3)),
        "MIMLNN": miml.MIMLNN(),
        "MIMLfast": miml.MIMLfast(5, 2, 300),
        "SetKernelRidge": miml.SetKernelRidge(),
        "PoolingNet": miml.PoolingNet(8, 30),
        "PooledForest": miml.PooledForest(3),
        "PooledClassifier": miml.PooledClassifier(stump),
        "InstanceClassifier": miml.InstanceClassifier(stump, "max"),
        "Ensemble": miml.Ensemble([miml.MIMLkNN(), miml.PooledLogistic()]),
        "Tuned": miml.Tuned(miml.CitationKNN(), {"r": [1, 3]}),
        "Calibrated": miml.Calibrated(miml.MIMLkNN(3, 5)),
        "BagSummarizer": make_pipeline(miml.BagSummarizer(2, 3), miml.MIMLkNN()),
        "GridSearchCV": GridSearchCV(miml.CitationKNN(), {"r": [1, 3]}, cv=2),
        "scale_bags": make_pipeline(
            FunctionTransformer(miml.scale_bags, kw_args={"scaling": "unit"}), miml.CitationKNN()
        ),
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


def exports():
    """Every name that a public package exports."""
    packages = ("datasets", "evaluation", "explain", "io", "models", "neighbors", "papers")
    packages += ("reporting",)
    return {name: import_module(f"miml_core.{name}").__all__ for name in packages}


def documents():
    texts = [
        f"{kind} note {n}\nThe {kind} was seen." for n in range(3) for kind in ("otter", "heron")
    ]
    frame = pd.DataFrame({"id": list("abcdef"), "text": texts, "labels": ["otter", "heron"] * 3})
    return miml.Dataset.from_frame(frame, name="notes", text_columns=["text"])


def store_as_a_visitor(data, folder):
    """Leaves the files of a visitor's set in `folder`/uploads."""
    os.environ["MIML_DATA_DIR"] = str(folder)
    Shelf(VISITOR).add(data, ["photos.zip", "--generator", "grid-2"])


def main(folder):
    data = learnable(40)
    train, test = list(data.bags[:30]), list(data.bags[30:])
    models = {name: model.fit(train, data.labels[:30]) for name, model in estimators().items()}
    pictures = miml.load_dataset("outfits").sample(3)
    stored = {
        "models": models,
        "test": test,
        "scores": {name: model.decision_function(test) for name, model in models.items()},
        "predicted": {name: model.predict(test) for name, model in models.items()},
        "dataset": pictures,
        "documents": documents(),
        "one label": miml.MIMLkNN(3, 5).fit(train, data.labels[:30, :1]),
        "standings": standings(
            miml.rank({"a": data, "b": learnable(30)}, NAMES.split()[:3], folds=2, resume=False)
        ),
        "explanation": miml.explain_prediction(models["MIMLkNN"], test[0]),
        "matching": miml.match_instances(test[0], test[1]),
        "exports": {name: getattr(miml, name) for name in miml.__all__},
    }
    (folder / "objects.pickle").write_bytes(pickle.dumps(stored))
    miml.write_dataset(pictures, folder / "dataset.miml")
    miml.write_dataset(stored["documents"], folder / "documents.miml")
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
        "exports": exports(),
        "results": results,
    }
    (folder / "interface.json").write_text(json.dumps(interface) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
