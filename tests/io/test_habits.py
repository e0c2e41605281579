"""Other columns, dated folders and doubtful files, as people have them."""

import gzip
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from miml_core import (
    Dataset,
    MIMLError,
    bag_distances,
    read_dataset,
    rebag,
    scale_bags,
    write_dataset,
)
from miml_core.cli import main
from miml_core.datasets import search_bags
from miml_core.visitors.studies import Study
from tests.io.samples import choice, content, photo, read, refusal, upload, zipped

HABITS = Path(__file__).parents[1] / "fixtures" / "habits"
RED, GREEN = photo("red"), photo("green")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def clean():
    return read_dataset(HABITS / "gzipped-table")


def counts(data):
    return dict(zip(data.label_names, data.labels.sum(axis=0).tolist(), strict=True))


def labels(data):
    return {id_: data.labels_of(bag) for bag, id_ in enumerate(data.bag_ids)}


@pytest.mark.parametrize(
    ("case", "shape"),
    [
        ("stacked-vectors", (48, 8)),
        ("keyed-vectors", (48, 8)),
        ("vectors-with-photos", (48, 8)),
        ("matrix-and-table", (42, 4)),
        ("projector", (12, 4)),
        ("embedding-in-one-cell", (42, 12)),
        ("embedding-with-times", (42, 4)),
        ("cell-measurements", (42, 4)),
        ("numbered-bags", (42, 4)),
        ("gzipped-table", (42, 4)),
        ("dated-yolo", None),
        ("dated-voc", None),
        ("dated-raven", None),
        ("voc-with-previews", None),
        ("absent-sound", None),
        ("species-and-remarks", None),
        ("hub-class-numbers", None),
    ],
)
def test_each_reads_right_without_options(case, shape, clean):
    data = read_dataset(HABITS / case)
    assert len(data) == 12 and counts(data) == {"heron": 7, "otter": 6, "reed": 5}
    assert shape in (None, (data.n_instances, data.n_features))
    numbers = [re.search(r"pond(\d+)", id_) for id_ in data.bag_ids]
    for bag, number in enumerate(numbers):
        assert not number or data.labels_of(bag) == clean.labels_of(int(number[1]))


@pytest.mark.parametrize(
    ("case", "words", "options", "expected"),
    [
        ("blank-labels", "6 of the 12", {"unknown_labels": "empty"}, 6),
        ("blank-labels", "6 of the 12", {"unknown_labels": "na"}, 12),
        ("infinite-features", "'inf'", {"missing": "fill"}, 12),
        ("label-studio-source", "'sentiment', 'source'", {"label_columns": "sentiment"}, 12),
        ("labels-folder", "should list labels", None, 0),
        ("raven-without-sounds", "only lists labels.*sounds", None, 0),
    ],
)
def test_a_refusal_names_its_cause_and_its_advice_reads_the_file(case, words, options, expected):
    with pytest.raises(MIMLError, match=words) as refused:
        read_dataset(HABITS / case)
    if options:
        assert all(name in str(refused.value) for name in options)
        assert read_dataset(HABITS / case, **options).n_labelled == expected


TEXTS = "".join(f"a{n % 3}.txt,{'word ' * 9}number {n},{'xy'[n % 2]}es\n" for n in range(60))
NUMBERS = "".join(
    f"b{n // 2},{n % 5}.5,{('oak', 'elm')[n // 2 % 2]},{n // 2 % 2},{n // 4 % 2}\n"
    for n in range(24)
)


@pytest.mark.parametrize(
    ("table", "options", "n_bags"),
    [
        (f"file,text,labels\n{TEXTS}", {"detail_columns": "file"}, 60),
        (f"file,text,labels\n{TEXTS}", {"bag_column": "file"}, 3),
        (f"bag,x,category,wet,dry\n{NUMBERS}", {"label_columns": "category"}, 12),
        (f"bag,x,category,wet,dry\n{NUMBERS}", {"label_columns": "wet,dry"}, 12),
        ("bag,x,labels\na,1.5,u\na,-999,u\nb,2.5,v\n", {"missing": "fill"}, 2),
        ("said,labels\ngood,yes\nfine,yes\nbad,no!\n", {"text_columns": "said"}, 3),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_where_two_readings_are_likely_the_question_leads_to_each(table, options, n_bags):
    [option] = options
    asked = upload({"t.csv": table})
    assert f"--{option.replace('_', '-')}" in asked.error and choice(asked, option).candidates
    data = read({"t.csv": table}, **options)
    assert len(data) == n_bags and np.concatenate(data.bags).min() > -999


def test_a_refused_table_is_shown_as_it_was_split(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("bag;x;labels\na;1.5;u\nb;oops;v\nc;2.5;v\nd;3.5;v\n")
    assert main(["info", str(tmp_path / "t.csv")]) == 1
    assert capsys.readouterr().err.endswith(
        "['bag', 'x', 'labels'] ['a', '1.5', 'u'] ['b', 'oops', 'v']\n"
    )


@pytest.mark.parametrize(("suffix", "way"), [("heic", "JPEG or PNG"), ("pdf", "as .txt")])
def test_files_of_another_kind_are_the_only_cause_named(suffix, way):
    files = {
        f"a.{suffix}": "x",
        f"b.{suffix}": "y",
        "l.csv": f"file,labels\na.{suffix},u\nb.{suffix},v",
    }
    message = refusal({"z.zip": zipped(files)})
    assert f"'a.{suffix}'" in message and way in message and "feature" not in message


def test_a_broken_label_table_is_not_said_to_give_features():
    reading = upload({"z.zip": zipped({"a.png": RED, "b.png": GREEN, "l.csv": 'file,"lab\n\0'})})
    assert reading.error and not reading.notices


def test_two_catalog_sets_are_sent_to_rank(capsys):
    assert main(["sweep", "birds", "msrc"]) and "miml rank" in capsys.readouterr().err


@pytest.mark.parametrize("header", ["text\n", "", "query\n"])
def test_one_column_of_texts_is_a_set_of_unlabelled_documents(header):
    rows = ['"Herons fish, in the pond"', "Otters play in the pond too", "Reeds grow by the pond"]
    data = read({"t.csv": header + "\n".join(rows)})
    assert (len(data), data.n_labelled, data.texts[0]) == (3, 0, "Herons fish, in the pond")


def test_short_texts_are_documents():
    table = "query,labels\ncheap red shoes,shop\nred pond herons,wild\ncheap pond pumps,shop\n"
    assert read({"t.csv": table}).texts[1] == "red pond herons"


def test_doccano_joins_by_hash_alone():
    assert read_dataset(HABITS / "doccano-commas").label_names == ["Arts, culture", "Sport", "Tech"]


def test_wells_that_are_numbered_again_on_each_plate():
    data = read_dataset(HABITS / "metadata-columns", label_columns=["Metadata_moa"])
    assert (len(data), data.n_features) == (12, 4) and "Metadata_dose_uM" in data.details


def test_padding_and_rounding_change_no_neighbor():
    padded, clean = (read_dataset(HABITS / "zero-padding" / f"{n}.csv") for n in ("train", "clean"))
    assert content(padded) == content(clean)
    for scaling in ("standard", "minmax"):
        sets = (
            read_dataset(HABITS / "single-precision-noise" / f"{n}.csv") for n in ("train", "clean")
        )
        noisy, clean = (scale_bags(one.bags, scaling) for one in sets)
        np.testing.assert_allclose(
            bag_distances(noisy, noisy), bag_distances(clean, clean), atol=1e-9
        )


def test_instances_of_length_one_have_their_cosine_neighbors():
    data = read_dataset(HABITS / "cosine-neighbors")
    bags = scale_bags(data.bags, data.presets.scaling)
    assert bag_distances(bags[:1], bags)[0].argsort()[1:6].tolist() == [25, 57, 5, 52, 39]
    assert Dataset(data.bags, data.labels).presets.scaling == "unit"


def test_near_copies_across_a_given_split_are_named_as_it_is_read():
    with pytest.warns(UserWarning, match=r"copies of training bags.*\(30\)"):
        read_dataset(HABITS / "near-copies-across-split")


def survey(**more):
    bags = np.repeat(np.arange(20), 2)
    values = np.random.default_rng(0).normal(size=40).round(3)
    columns = {
        "bag": [f"p{n}" for n in bags],
        "height": values,
        "labels": np.where(bags < 10, "oak", "elm"),
    }
    return pd.DataFrame(columns | {name: make(bags) for name, make in more.items()})


@pytest.mark.parametrize(
    "numbers",
    [
        lambda bags: bags + 101,
        lambda bags: 500 - 10 * bags,
        lambda bags: bags * 7 % 20,
        lambda bags: bags + bags // 7,
    ],
)
def test_a_running_number_is_a_detail_unless_it_is_taken_off_that_list(numbers):
    frame = survey(specimen=numbers, soil=lambda bags: np.where(bags % 3, "clay", "sand"))
    data = Dataset.from_frame(frame, label_columns="labels")
    assert (data.feature_names, list(data.details)) == (["height"], ["specimen", "soil"])
    kept = Dataset.from_frame(frame, label_columns="labels", detail_columns="soil")
    assert (kept.feature_names, list(kept.details)) == (["height", "specimen"], ["soil"])


def test_measurements_that_look_a_little_like_details_stay_features():
    frame = survey(
        age=lambda bags: 20 + bags * 37 % 53,
        reaction_time=lambda bags: bags / 7,
        x=lambda bags: bags % 5 / 2,
    )
    assert Dataset.from_frame(frame).feature_names == ["height", "age", "reaction_time", "x"]


@pytest.mark.parametrize("suffix", ["miml", "csv", "arff", "mat"])
def test_details_follow_subsets_and_exports(tmp_path, suffix, outfits):
    odd = ["=1+1", "", "007", "<b>é</b>, 'x'", "NA", "2024-05-04"]
    data = replace(outfits.sample(6), details={"a note": odd, "labels": range(6)})
    data = rebag(data, "grid-3").subset([5, 0, 1, 2, 3, 4])
    back = read_dataset(write_dataset(data, tmp_path / f"d.{suffix}")[0])
    assert back.details.to_dict("list") == {"a note": [odd[5], *odd[:5]], "labels": list("501234")}
    assert back.digest == data.digest and search_bags(back, "2024-05").tolist() == [0]


def test_our_own_exports_keep_every_feature(tmp_path):
    bags = [[[n, n + 1, -999 * (n == 0)], [0, 0, 0]] for n in range(12)]
    data = Dataset(bags, np.eye(12)[:, :2], feature_names=["time", "latitude", "x"])
    for suffix in ("csv", "arff", "mat"):
        assert read_dataset(write_dataset(data, tmp_path / f"d.{suffix}")[0]).digest == data.digest


def test_marked_labels_do_not_let_a_code_for_missing_pass_in_silence():
    rows = "x,label:u,label:v\na,1.5,1,0\na,-999,1,0\nb,2.5,0,1\nb,3.5,0,1\n"
    assert "-999" in refusal({"t.csv": f"id,{rows}"})
    assert "-999" in " ".join(upload({"t.csv": f"bag,{rows}"}).notices)
    assert read({"t.csv": f"bag,{rows}"}, missing="fill").bags[0].min() == 1.5


def test_details_go_by_place_or_by_id():
    def sites(details):
        return (
            Dataset([[[1]], [[2]]], [[1], [0]], bag_ids="ab", details=details)
            .details["site"]
            .tolist()
        )

    assert sites(pd.DataFrame({"site": ["n", None]}, index=[7, 3])) == ["n", ""]
    assert sites(pd.DataFrame({"site": ["n", "s"]}, index=["b", "a"])) == ["s", "n"]
    with pytest.raises(MIMLError, match="2 bags but 3 rows of details"):
        sites({"site": list("xyz")})


@pytest.mark.parametrize(
    ("name", "detail", "count"),
    [
        ("outfits", "palette", 6),
        ("earth", "latitude", 34),
        pytest.param("corel", "disc", 50, marks=pytest.mark.more_sets),
        pytest.param("esc-10", "recordist", 200, marks=pytest.mark.more_sets),
    ],
)
def test_the_catalog_has_details(named_set, name, detail, count):
    values = named_set(name).details[detail]
    assert values.all() and 0.9 * count <= values.nunique() <= 1.3 * count


def test_an_annotation_never_labels_a_namesake():
    box = " 0.5 0.5 0.2 0.2"
    files = {
        "images/4/a.png": RED,
        "images/4/b.png": GREEN,
        "images/5/b.png": RED,
        "classes.txt": "u\nv",
    }
    files |= {"labels/4/b.txt": f"0{box}", "labels/5/a.txt": f"1{box}", "labels/5/b.txt": f"1{box}"}
    reading = upload({"z.zip": zipped(files)})
    assert labels(reading.dataset) == {"4/a.png": [], "4/b.png": ["u"], "5/b.png": ["v"]}
    assert "without a photo: 'labels/5/a.txt'" in " ".join(reading.notices)
    files = {"x/a.png": RED, "y/a.png": GREEN, "boxes/a.txt": f"0{box}"}
    assert "'x/a.png', 'y/a.png'" in refusal({"z.zip": zipped(files)})


def test_a_table_in_each_folder_labels_that_folders_photos():
    files = {f"{day}/{name}.png": photo((day, ord(name), 0)) for day in (4, 5) for name in "ab"}
    files |= {f"{day}/labels.csv": f"file,labels\na.png,u{day}\nb.png,v" for day in (4, 5)}
    found = labels(read({"z.zip": zipped(files)}))
    assert found == {"4/a.png": ["u4"], "4/b.png": ["v"], "5/a.png": ["u5"], "5/b.png": ["v"]}


def test_a_row_for_a_missing_folder_labels_nothing():
    table = "file,labels\n4/a.png,u\n5/a.png,v\n4/b.png,w"
    assert labels(read({"z.zip": zipped({"4/a.png": RED, "4/b.png": GREEN, "t.csv": table})}))[
        "a.png"
    ] == ["u"]


@pytest.mark.parametrize("name", ["labels.txt", "notes.txt"])
def test_labels_that_cannot_be_read_stop_the_reading(name):
    table = "file,labels\nday1/a.png,île\nday2/b.png,mer".encode("cp1252")
    files = {"z.zip": zipped({"day1/a.png": RED, "day2/b.png": GREEN, name: table})}
    assert "--encoding" in refusal(files)
    assert read(files, encoding="cp1252").label_names == ["mer", "île"]


def test_a_raven_table_that_cannot_be_read_stops_the_reading(tmp_path):
    folder = shutil.copytree(HABITS / "species-and-remarks", tmp_path / "own")
    table = folder / "pond0.Table.1.selections.txt"
    table.write_bytes(table.read_bytes().replace(b"faint", "très".encode("cp1252")))
    with pytest.raises(MIMLError, match=r"pond0.*encoding"):
        read_dataset(folder)
    assert counts(read_dataset(folder, encoding="cp1252"))["heron"] == 7


def test_a_gzip_file_is_held_to_the_limit(monkeypatch):
    monkeypatch.setattr("miml_core._runtime.limits.MAX_UNPACKED_BYTES", 10_000)
    assert "past the limit" in refusal({"t.csv.gz": gzip.compress(b"a,b\n" * 9000)})
    assert "not a whole gzip" in refusal({"t.csv.gz": gzip.compress(b"a,b\n" * 9)[:-9]})


def test_a_study_with_absurdly_many_repeats_is_refused_at_once(tmp_path, capsys):
    (tmp_path / "s.toml").write_text(f'[[view]]\ncommand = "compare outfits --repeats {10**20}"')
    assert (
        main(["report", str(tmp_path / "s.toml")]) and "past the limit" in capsys.readouterr().err
    )


@pytest.mark.parametrize("text", ["a = " + "[" * 5000, "a = " + "9" * 5000], ids=["deep", "huge"])
def test_an_absurd_study_gives_one_line(text):
    with pytest.raises(MIMLError, match="huge number or deep"):
        Study.parse(text)
