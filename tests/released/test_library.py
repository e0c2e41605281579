"""Programs written against a release, and what they stored, keep working."""

import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import miml_core
from miml_core.cli import main
from miml_core.visitors import Storage, VisitorStore
from tests.brute_force import learnable
from tests.released import make_fixtures

INTERFACES = {
    file.parent: json.loads(file.read_text())
    for file in sorted(Path(__file__).parent.glob("*/interface.json"))
}
# Defaults that the changelog says have changed.
CHANGED = {("compare_neighbors", "fold")}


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


@pytest.mark.parametrize(("name", "frozen"), each("signatures"))
def test_names_keep_their_arguments_places_and_defaults(name, frozen):
    assert name in miml_core.__all__
    now = make_fixtures.signature(name)
    for place, argument in enumerate(frozen):
        if "<function" in argument[2] or (name, argument[0]) in CHANGED:
            assert argument[:2] in [one[:2] for one in now]
        elif argument[1] == "POSITIONAL_OR_KEYWORD":
            assert now[place] == argument
        else:
            assert argument in now


@pytest.mark.parametrize(("command", "flags"), each("flags"))
def test_commands_keep_their_flags(command, flags):
    assert set(flags) <= set(make_fixtures.flags()[command])


@pytest.mark.parametrize(("call", "frozen"), each("results"))
def test_results_are_the_same(call, frozen):
    # As the changelog says, with the ridge that the metric learner then had.
    parameters = frozen["arguments"].get("parameters", {}) | {"metric": {"ridge": 0.001}}
    arguments = frozen["arguments"] | {"parameters": parameters}
    rows = getattr(miml_core, call.split()[0])(learnable(140), **arguments)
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


def test_a_stored_dataset_opens_whole(release, outfits, tmp_path):
    found = miml_core.read_dataset(release / "dataset.miml")
    [path] = miml_core.write_dataset(found, tmp_path / "again.miml")
    chosen = [outfits.bag_ids.index(bag_id) for bag_id in found.bag_ids]
    for data in (found, found.sample(3), miml_core.read_dataset(path)):
        assert data.name.startswith("outfits")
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


def test_stored_documents_open_whole():
    data, fresh = miml_core.read_dataset(LATEST / "documents.miml"), make_fixtures.documents()
    assert (list(data.texts), data.generator) == (list(fresh.texts), "tfidf")
    assert [data.digest, data.subset([4]).texts[0]] == [fresh.digest, fresh.texts[4]]
    np.testing.assert_array_equal(data.passages, fresh.passages)


def test_a_visitors_stored_set_opens_for_that_visitor(tmp_path, monkeypatch):
    shutil.copytree(LATEST / "uploads", tmp_path / "uploads")
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    [kept] = VisitorStore.of(make_fixtures.VISITOR, Storage()).sets().values()
    assert list(kept.words) == ["photos.zip", "--generator", "grid-2"]
    expected = miml_core.read_dataset(LATEST / "dataset.miml")
    assert (kept.load().digest, kept.load().pictures) == (expected.digest, expected.pictures)
    assert not VisitorStore.of("1" * 64, Storage()).sets()
