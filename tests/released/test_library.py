"""Programs written against a release, and what they stored, keep working."""

import io
import json
import pickle
import re
import shutil
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import miml_core
from miml_core.cli import main
from miml_core.io import Shelf, StoredSet, delete_expired
from tests.brute_force import learnable
from tests.released import make_fixtures

INTERFACES = {
    file.parent: json.loads(file.read_text())
    for file in sorted(Path(__file__).parent.glob("*/interface.json"))
}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def each(part):
    """Every entry of this part of every release's interface."""
    return [
        pytest.param(name, frozen, id=f"{release.name}-{name}")
        for release, interface in INTERFACES.items()
        for name, frozen in interface.get(part, {}).items()
    ]


@pytest.fixture(scope="module", params=INTERFACES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def stored(release):
    return pickle.loads((release / "objects.pickle").read_bytes())


@pytest.mark.parametrize(("name", "frozen"), each("signatures"))
def test_names_keep_their_arguments_places_and_defaults(name, frozen):
    assert name in miml_core.__all__
    now = make_fixtures.signature(name)
    for place, argument in enumerate(frozen):
        if "<function" in argument[2]:
            assert argument[:2] in [one[:2] for one in now]
        elif argument[1] == "POSITIONAL_OR_KEYWORD":
            assert now[place] == argument
        else:
            assert argument in now


@pytest.mark.parametrize(("package", "names"), each("exports"))
def test_packages_keep_their_names(package, names):
    module = import_module(f"miml_core.{package}")
    assert [name for name in names if not hasattr(module, name)] == []


@pytest.mark.parametrize(("command", "flags"), each("flags"))
def test_commands_keep_their_flags(command, flags):
    assert set(flags) <= set(make_fixtures.flags()[command])


@pytest.mark.parametrize(("call", "frozen"), each("results"))
def test_results_are_the_same(call, frozen):
    rows = getattr(miml_core, call.split()[0])(learnable(140), **frozen["arguments"])
    assert list(rows)[: len(frozen["columns"])] == frozen["columns"]
    expected = pd.read_csv(io.StringIO(frozen["csv"]))
    found = pd.read_csv(io.StringIO(rows[expected.columns].to_csv(index=False)))
    pd.testing.assert_frame_equal(found, expected, atol=1e-8, check_dtype=False)


@pytest.mark.slow
def test_the_manuals_examples_run(release):
    names = {"__name__": "manual"}
    for example in re.findall(r"```python\n(.*?)```", (release / "library.md").read_text(), re.S):
        exec(example, names)
    np.testing.assert_allclose(names["why"].counts @ names["why"].weights, names["why"].scores)


def test_pickled_models_score_predict_and_refit_as_they_did(stored):
    data, test = learnable(40), stored["test"]
    for name, model in stored["models"].items():
        again = clone(model).fit(list(data.bags[:30]), data.labels[:30])
        for one in (model, again):
            scores = one.decision_function(test)
            np.testing.assert_allclose(scores, stored["scores"][name], atol=1e-5, err_msg=name)
        np.testing.assert_array_equal(model.predict(test), stored["predicted"][name], strict=True)


def test_pickled_explanations_and_references_to_exports_open(stored):
    found = miml_core.explain_prediction(stored["models"]["MIMLkNN"], stored["test"][0])
    pd.testing.assert_frame_equal(found.neighbors, stored["explanation"].neighbors)
    assert stored["matching"] == miml_core.match_instances(*stored["test"][:2])
    assert stored["exports"] == {name: getattr(miml_core, name) for name in stored["exports"]}


@pytest.mark.slow
def test_pickles_open_in_a_program_that_has_imported_nothing(release):
    script = "import pickle, sys; print(len(pickle.load(open(sys.argv[1], 'rb'))['dataset']))"
    words = [sys.executable, "-W", "ignore", "-c", script, release / "objects.pickle"]
    assert subprocess.check_output(words, text=True).strip() == "3"


@pytest.mark.parametrize("kept_as", ["pickle", "miml"])
def test_a_stored_dataset_opens_whole(release, stored, outfits, kept_as, tmp_path):
    found = stored["dataset"]
    if kept_as == "miml":
        found = miml_core.read_dataset(release / "dataset.miml")
    [path] = miml_core.write_dataset(found, tmp_path / "again.miml")
    chosen = [outfits.bag_ids.index(bag_id) for bag_id in found.bag_ids]
    for data in (found, found.sample(3), miml_core.read_dataset(path)):
        assert data.name == vars(stored["dataset"])["name"] and data.name.startswith("outfits")
        assert (data.generator, data.presets) == ("grid-2", outfits.presets)
        assert (data.label_names, data.credit) == (outfits.label_names, outfits.credit)
        np.testing.assert_array_equal(data.labels, outfits.labels[chosen])
        for place, bag in enumerate(chosen):
            np.testing.assert_array_equal(data.bags[place], outfits.bags[bag])
            np.testing.assert_array_equal(data.instance_labels[place], outfits.instance_labels[bag])
            np.testing.assert_array_equal(data.regions[place].boxes, outfits.regions[bag].boxes)
            assert data.pictures[place] == outfits.pictures[bag]


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("info outfits --json", '{\n  "name": "outfits",\n  "bags": 1000,'),
        ("convert earth {folder}/earth.arff", "Wrote "),
        (
            "sweep earth --r 2 --c 0,2 --algorithm citation-knn+metric --folds 2 --csv",
            "r,c,fold,{measures},seconds,shared_seconds",
        ),
        (
            "compare earth --algorithms mimlsvm,miml-knn --r 3 --c 4 --set mimlsvm.gamma=0.2"
            " --jobs 1 --scaling minmax --distance maximal --folds holdout --seed 2 --csv",
            "algorithm,fold,{measures},train_seconds,test_seconds",
        ),
    ],
)
def test_the_manuals_commands_run_and_keep_their_columns(command, start, tmp_path, capsys):
    measures = (
        "hamming_loss,one_error,coverage,ranking_loss,average_precision,subset_accuracy,micro_f1,"
        "macro_f1,unranked_bags"
    )
    assert main([word.format(folder=tmp_path) for word in command.split()]) == 0
    assert capsys.readouterr().out.startswith(start.replace("{measures}", measures))


LATEST = Path(__file__).with_name("90f8554")


def test_stored_documents_and_ranks_open_whole():
    stored, fresh = (
        pickle.loads((LATEST / "objects.pickle").read_bytes()),
        make_fixtures.documents(),
    )
    for data in (stored["documents"], miml_core.read_dataset(LATEST / "documents.miml")):
        assert (list(data.texts), data.generator) == (list(fresh.texts), "tfidf")
        assert [data.digest, data.subset([4]).texts[0]] == [fresh.digest, fresh.texts[4]]
        np.testing.assert_array_equal(data.passages, fresh.passages)
    assert stored["standings"].ranks.shape == (3, 2) and stored["standings"].test.p > 0


def test_a_visitors_stored_set_opens_for_that_visitor(tmp_path, monkeypatch):
    shutil.copytree(LATEST / "uploads", tmp_path / "uploads")
    [record] = tmp_path.glob("uploads/*.json")
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    record.write_text(json.dumps(json.loads(record.read_text()) | {"used": time.time()}))
    [kept] = Shelf(make_fixtures.VISITOR).sets().values()
    assert list(kept.words) == ["photos.zip", "--generator", "grid-2"]
    expected = miml_core.read_dataset(LATEST / "dataset.miml")
    assert (kept.load().digest, kept.load().pictures) == (expected.digest, expected.pictures)
    assert not Shelf("1" * 64).sets()
    delete_expired()
    assert isinstance(Shelf(make_fixtures.VISITOR).sets()[kept.id], StoredSet)
