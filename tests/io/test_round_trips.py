"""What is written reads back equal, or is refused before anything is written."""

import stat
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from miml_core import Dataset, MIMLError, write_dataset
from miml_core.datasets.dataset import as_folds
from miml_core.io import FORMATS, export_bytes
from tests.io.samples import read

PIECES = [
    *"aA1 ,;|\t\n\r\"'\\%{}?=-.é\u0301\u200b\u00a0\0\x1c\u2028\ud800🌲",
    *("bag", "id", "fold", "group", "label:", "feature:", "labels", "text", "NA", "Total", "007"),
    *("sep=", "one two three four five six seven eight", "a;b;c;d;e;f;g;h;i", "column 2", "@end"),
]
AWKWARD = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
# Most sets must get past the refusals, so most names are awkward only inside.
NAMES = st.one_of(AWKWARD, *[AWKWARD.map("a{}z".format)] * 2, *[st.sampled_from(PIECES[-16:])] * 3)
VALUES = st.one_of(st.floats(-1e100, 1e100), st.sampled_from([0.0, 1.0, -1.0, 1.234, 2.0]))
PLAIN = Dataset([[[1.5]], [[2.5]]], np.eye(2), ["oak", "elm"], bag_ids=["a", "b"])


@st.composite
def datasets(draw):
    ids, labels, features = (
        draw(st.lists(NAMES, min_size=1, max_size=3, unique=True)) for _ in "abc"
    )

    def per_bag(values):
        return st.lists(values, min_size=len(ids), max_size=len(ids))

    values = draw(st.sampled_from([VALUES, st.sampled_from([0.0, 1.0])]))
    bags = arrays(float, st.tuples(st.integers(1, 3), st.just(len(features))), elements=values)
    labelled = np.array(draw(per_bag(st.sampled_from([True, True, True, False]))))
    return Dataset(
        draw(per_bag(bags)),
        draw(arrays(bool, (len(ids), len(labels)))) & labelled[:, None],
        labels,
        name=draw(NAMES),
        feature_names=features,
        bag_ids=ids,
        labelled=labelled,
        folds=draw(st.none() | per_bag(st.integers(-1, 2)).map(as_folds)),
        groups=draw(st.none() | per_bag(NAMES.map("{}g".format))),
    )


def essence(data):
    return (
        [data.bag_ids, data.label_names, data.feature_names, data.groups],
        [bag.tobytes() for bag in data.bags],
        data.labels.tolist(),
        None if data.folds is None else data.folds.tolist(),
        data.labelled.tolist(),
    )


@pytest.mark.parametrize("key", FORMATS)
@settings(max_examples=50)
@given(datasets())
@pytest.mark.slow
def test_any_set_reads_back_equal_or_is_refused(key, data):
    try:
        written = export_bytes(data, key)
    except MIMLError as error:
        assert "cannot keep the" in str(error)
    else:
        assert essence(read({f"d{FORMATS[key].suffix}": written})) == essence(data)


@pytest.mark.parametrize(
    ("suffix", "names", "words"),
    [
        (".csv", {"bag_ids": ["a", "a "]}, "bag id 'a ', which starts or ends with white space"),
        (".csv", {"bag_ids": ["a", ""]}, "bag id '', which is empty"),
        (".csv", {"label_names": ["oak", " oak"]}, "label name ' oak', which starts"),
        (".csv", {"feature_names": ["e\u0301"]}, "feature name .* an accent apart"),
        (".csv", {"groups": ["p\r1", "p\n1"]}, "group .* carriage return"),
        (".arff", {"label_names": ["oak", "\x01"]}, "label name .* control character"),
        (".mat", {"bag_ids": ["a", "a\0"]}, "bag id .* null character"),
    ],
)
def test_a_refusal_names_the_cause_and_a_format_that_works(tmp_path, suffix, names, words):
    data = replace(PLAIN, **names)
    with pytest.raises(MIMLError, match=rf"^d\{suffix}: .*{words}.* as \.miml"):
        write_dataset(data, tmp_path / f"d{suffix}")
    assert not list(tmp_path.iterdir())
    assert essence(read({"d.miml": export_bytes(data, "miml")})) == essence(data)


@pytest.mark.parametrize("mode", [0o600, 0o664], ids=oct)
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "d.csv").touch()
    path.chmod(mode)
    write_dataset(PLAIN, path)
    assert stat.S_IMODE(path.stat().st_mode) == mode
    assert "oak" in path.read_text()


@pytest.mark.parametrize("protected", ["d.arff", "d.xml"])
def test_a_read_only_file_is_left_alone_and_so_is_its_companion(tmp_path, protected):
    for name in ("d.arff", "d.xml"):
        (tmp_path / name).write_text("old")
    (tmp_path / protected).chmod(0o444)
    with pytest.raises(MIMLError, match=f"^{protected}: This file is read-only"):
        write_dataset(PLAIN, tmp_path / "d.arff")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]
