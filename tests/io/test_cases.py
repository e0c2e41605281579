"""Layouts as people bring them. Each stands for a kind, and is tried in other spellings too."""

import csv
import io
import json
import pickle
import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io

from miml_core import Dataset, MIMLError, read_dataset, write_dataset
from miml_core.io import template
from tests.io.samples import choice, content, photo, read, refusal, upload, zipped

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = Path(__file__).parents[1] / "fixtures" / "cases"
CLEAN = read_dataset(CASES / "clean.csv")
ROWS = pd.read_csv(CASES / "clean.csv")
FEATURES, LISTING = ROWS.drop(columns="labels"), ROWS[["bag", "labels"]].drop_duplicates()
TREES = ["oak", "elm", "ash"]
HAS = CLEAN.labels[:, [CLEAN.label_names.index(tree) for tree in TREES]]
FLAGS = pd.DataFrame(HAS.astype(int), columns=TREES, index=pd.Index(CLEAN.bag_ids, name="bag"))


def text(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def assert_is_clean(data, names=TREES, known=12):
    order = np.argsort([int(re.sub(r"\D", "", id_)) for id_ in data.bag_ids])
    assert sorted(map(str.lower, data.label_names)) == sorted(names)
    columns = [[name.lower() for name in data.label_names].index(name) for name in names]
    assert data.labelled[order].tolist() == [True] * known + [False] * (12 - known)
    np.testing.assert_array_equal(data.labels[order][:known, columns], HAS[:known])
    for bag, expected in zip(order, CLEAN.bags, strict=True) if data.generator is None else ():
        np.testing.assert_allclose(data.bags[bag], expected, rtol=1e-6)


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_every_case_reads_right_without_options(case):
    data = read_dataset(CASES / case)
    if case in ("headerless.csv", "two-class.arff"):
        assert data.labels.tolist() == [[oak, not oak] for oak in HAS[:, 0]]
        assert data.sizes.tolist() == CLEAN.sizes.tolist() and data.n_features == 4
        return
    names = ["label1", "label2", "label3"] if case == "multi-hot.csv" else TREES
    assert_is_clean(data, names, 10 if case in ("na-labels.csv", "blank-flags.csv") else 12)
    assert data.n_groups == 6 * (case == "group-column.csv")
    assert case.startswith("photos") or data.sizes.tolist() == CLEAN.sizes.tolist()


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.glob("*.csv")))
def test_a_case_in_capitals_with_semicolons_and_other_names_reads_the_same(case):
    rows = list(csv.reader((CASES / case).read_text().upper().splitlines(True)))
    renamed = {"BAG": "Quadrat ID", "PLOT": "Transect", "TREE_ID": "StemID", "LABELS": "Tags"}
    rows[0] = [renamed.get(name, name.replace("LABEL_", "Species ")) for name in rows[0]]
    csv.writer(file := io.StringIO(), delimiter=";").writerows(rows)
    found, expected = read({case: file.getvalue()}, decimal="point"), read_dataset(CASES / case)
    assert found.digest == expected.digest or found.groups != expected.groups
    np.testing.assert_array_equal(found.labels, expected.labels)


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda v: str(np.array(v, float)),
        lambda v: str(tuple(v)),
        lambda v: " ".join(map(str, v)),
        lambda v: f"tensor({v})",
        lambda v: str([bool(x) for x in v]),
    ],
)
def test_vectors_in_any_spelling_under_any_name(spell):
    vectors = FLAGS.apply(lambda row: spell(row.tolist()), axis=1)
    table = FEATURES.assign(present=FEATURES["bag"].map(vectors))
    assert_is_clean(read({"t.csv": text(table)}), ["label1", "label2", "label3"])


def slots():
    return pd.concat(
        [LISTING["bag"], LISTING["labels"].str.split(";", expand=True).add_prefix("tag")], axis=1
    )


LABEL_TABLES = {
    "names": lambda: text(LISTING),
    "flags, reversed": lambda: text(FLAGS[::-1].reset_index()),
    "ticks": lambda: text(FLAGS.replace({1: "x", 0: ""}).reset_index(), sep=";"),
    "long": lambda: text(LISTING.assign(labels=LISTING["labels"].str.split(";")).explode("labels")),
    "long with a value": lambda: text(FLAGS.reset_index().melt("bag", var_name="species")),
    "slots filled with NA": lambda: text(slots(), na_rep="NA"),
    "id last, in capitals": lambda: text(
        LISTING.assign(site=LISTING["bag"].str.upper())[["labels", "site"]]
    ),
}


def npy(array, save=np.save):
    save(file := io.BytesIO(), array)
    return file.getvalue()


def h5(array):
    with h5py.File(file := io.BytesIO(), "w") as stored:
        stored["coords"], stored["tile/vectors"] = np.zeros((len(array), 2)), array
    return file.getvalue()


def per_bag(name, save):
    return {name.format(id_): save(bag) for id_, bag in zip(CLEAN.bag_ids, CLEAN.bags, strict=True)}


SOURCES = {
    "table": lambda: {"measured.csv": text(FEATURES)},
    "parquet": lambda: {"m.parquet": FEATURES.to_parquet()},
    "npy": lambda: per_bag("a/b/{}.NPY", npy),
    "npz": lambda: per_bag("{}.npz", lambda bag: npy(bag[None], np.savez)),
    "h5": lambda: per_bag("h5_files/{}.h5", h5) | {"pt_files/plot01.pt": b"x"},
    "photos": lambda: per_bag("img/{}.tif", lambda _: photo("red", "TIFF")),
    "tiles": lambda: per_bag("slides/{}/x0.png", lambda _: photo("red")),
}


@pytest.mark.parametrize(
    ("source", "form"),
    [
        *((source, form) for source in ("table", "npy") for form in LABEL_TABLES),
        *zip(list(SOURCES)[::-1], LABEL_TABLES, strict=True),
    ],
)
def test_any_source_joins_any_label_table(source, form):
    files = SOURCES[source]() | {"z.csv": LABEL_TABLES[form]()}
    assert_is_clean(read({"all.zip": zipped(files)}))


def test_two_sheets_slide_names_and_options_across_two_tables():
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        LISTING.to_excel(book, sheet_name="Species", index=False)
        FEATURES.to_excel(book, sheet_name="Trees", index=False)
    assert_is_clean(read({"survey.xlsx": file.getvalue()}))
    assert_is_clean(
        read(SOURCES["npy"]() | {"l.csv": text(LISTING.assign(bag=LISTING["bag"] + ".svs"))})
    )
    files = {
        "f.csv": text(FEATURES),
        "l.csv": text(FLAGS.assign(year=np.arange(12) // 4 + 2).reset_index()),
    }
    data = read(files, label_file="l.csv", ignore_columns=["tilt", "ash"], group_column="year")
    assert (data.n_features, data.label_names, data.n_groups) == (3, ["oak", "elm"], 3)


def test_a_label_column_of_the_wrong_table_is_asked_about():
    reading = upload({"f.csv": text(FEATURES), "l.csv": text(LISTING)}, label_columns="tilt")
    assert reading.error.startswith("l.csv: ") and "'tilt'" in reading.error
    assert "labels" in choice(reading, "label_columns").candidates


def test_bags_that_the_label_table_lacks():
    files = {"f.csv": text(FEATURES), "l.csv": text(LISTING[:10])}
    assert_is_clean(read(files), known=10)
    assert len(read(files, unlisted="drop")) == 10
    photos = SOURCES["photos"]() | {"l.csv": text(LISTING[:10])}
    assert read(photos).n_unlabelled == 2 and len(read(photos, unlisted="drop")) == 10
    strangers = refusal(files | {"l.csv": text(LISTING.assign(bag="x" + LISTING["bag"]))})
    assert "names none of the bags" in strangers


def test_empty_and_na_cells():
    table = "bag,x,labels\na,1.5,EU\nb,2.5,\nc,3.5,n/a\n"
    reading = upload({"t.csv": table})
    assert reading.dataset.labelled.tolist() == [True, True, False]
    assert "1 of the 3 bags" in reading.notices[1] and "--unknown-labels" in reading.notices[1]
    assert read({"t.csv": table}, unknown_labels="empty").labelled.tolist() == [True, False, False]
    assert read({"t.csv": table}, unknown_labels="none").label_names == ["EU", "n/a"]


@pytest.mark.parametrize("suffix", ["csv", "arff", "mat", "miml"])
def test_unlabelled_bags_survive_an_export(tmp_path, suffix):
    data = read_dataset(CASES / "na-labels.csv")
    assert read_dataset(write_dataset(data, tmp_path / f"d.{suffix}")[0]).digest == data.digest


@pytest.mark.parametrize("suffix", ["csv", "arff", "mat"])
def test_one_label_of_ours_stays_one(tmp_path, suffix):
    data = Dataset(CLEAN.bags, HAS[:, :1], ["class"])
    assert read_dataset(write_dataset(data, tmp_path / f"d.{suffix}")[0]).label_names == ["class"]


def test_other_two_class_layouts():
    rows = pd.read_csv(CASES / "headerless.csv", header=None)
    last = text(rows[[1, 2, 3, 4, 5, 0]].replace({0: {0: -1}}), header=False, sep="\t")
    assert read({"t.txt": last}).digest == read_dataset(CASES / "headerless.csv").digest
    ended = (CASES / "headerless.csv").read_text().replace("\n", ",\n")
    assert read({"t.csv": ended}).digest == read({"t.txt": last}).digest
    assert read_dataset(CASES / "two-class.arff", single_label="keep").label_names == ["class"]
    one = {"t.csv": "bag,x,tumor\na,1.5,1\nb,2.5,0\n"}
    assert "--single-label" in upload(one).notices[0]
    assert read(one, single_label="split").label_names == ["tumor", "not tumor"]


def gappy(kind):
    bags = [np.array([[1.0, 2], [np.nan, 4]]), np.array([[5, np.nan]]), np.array([[9.0, 8]])]
    labels = "bag,labels\n1,u\n2,v\n3,v\n"
    if kind == "npy":
        return {f"{n}.npy": npy(bag) for n, bag in enumerate(bags, 1)} | {"l.csv": labels}
    if kind == "mat":
        cells = np.empty(3, object)
        cells[:] = bags
        scipy.io.savemat(file := io.BytesIO(), {"bags": cells, "targets": np.eye(2)[[0, 1, 1]]})
        return {"d.mat": file.getvalue()}
    if kind == "arff":
        head = (
            "@relation r\n@attribute id string\n@attribute bag relational\n@attribute x numeric\n"
        )
        body = "@attribute y numeric\n@end bag\n@attribute k {u,v}\n@data\n"
        body += '1,"1,2\\n?,4",u\n2,"5,?",v\n'
        return {"d.arff": head + body + '3,"9,8",v\n'}
    return {"t.csv": "bag,x,y,labels\n1,1,2,u\n1,,4,u\n2,5,NA,v\n3,9,8,v\n"}


@pytest.mark.parametrize("kind", ["csv", "npy", "mat", "arff"])
def test_missing_values_are_refused_dropped_or_filled(kind):
    files = gappy(kind)
    assert "--missing" in refusal(files) and not choice(upload(files), "missing").value
    dropped = upload(files, missing="drop")
    assert [bag.tolist() for bag in dropped.dataset.bags] == [[[1, 2]], [[9, 8]]]
    assert dropped.dataset.labels.tolist() == [[True, False], [False, True]]
    assert "Dropped 2 instances" in dropped.notices[0] and "'2'" in dropped.notices[0]
    filled = read(files, missing="fill")
    assert [bag.tolist() for bag in filled.bags] == [[[1, 2], [5, 4]], [[5, 4]], [[9, 8]]]


def test_a_typing_slip_is_no_missing_value():
    assert "holds '1.2.3'" in refusal(
        {"t.csv": gappy("csv")["t.csv"].replace("9", "1.2.3")}, missing="fill"
    )


@pytest.mark.parametrize(
    ("files", "words", "option"),
    [
        (lambda: {"t.csv": text(ROWS.assign(bag=range(36)))}, "just one instance", "bag-column"),
        (
            lambda: {"t.csv": text(ROWS.assign(year=ROWS["bag"].str[-1] + ".5"))},
            "never change within a bag: 'year'",
            "detail-columns",
        ),
        (
            lambda: {"t.csv": text(ROWS.assign(labels="oak;in " + ROWS["bag"]))},
            "13 labels for 12 bags",
            "label-columns",
        ),
        (
            lambda: {"train.csv": text(ROWS), "test.csv": text(ROWS[:3])},
            "copies of training bags",
            "data-file",
        ),
        (
            lambda: {
                "z.zip": zipped(
                    {f"{n}/{k}.png": photo((n, k, 0)) for n in range(9) for k in range(2)}
                )
            },
            "9 subfolders",
            None,
        ),
        (
            lambda: {"z.zip": zipped({"t.csv": text(ROWS), "more.numbers": "x"})},
            "'more.numbers'",
            None,
        ),
    ],
)
def test_a_reading_that_looks_wrong_gets_a_notice(files, words, option):
    [notice] = [one for one in upload(files()).notices if words in one]
    assert option is None or f"--{option}" in notice


def test_a_clean_file_gets_no_notice():
    assert not upload({"t.csv": text(ROWS)}).notices


def test_an_error_names_the_guess_behind_it():
    table = text(ROWS.assign(bag=np.arange(36) // 12).rename(columns={"bag": "visit"}))
    assert re.search("'visit' does not name the bags.*--bag-column", refusal({"t.csv": table}))


def test_pickles_are_never_opened_and_the_line_converts_them(tmp_path, monkeypatch):
    ROWS.to_pickle(tmp_path / "survey.pkl")
    with pytest.raises(MIMLError, match="never opened") as refused:
        read_dataset(tmp_path)
    line = re.search(r'python -c "(.*)"', str(refused.value))[1]
    monkeypatch.chdir(tmp_path)
    exec(line, {})
    assert_is_clean(read_dataset(tmp_path))
    assert "torch.load" in refusal({"a.pt": pickle.dumps([1])})
    objects = npy(np.array([{}], object))
    assert "never loaded" in refusal({"a.npy": objects, "l.csv": "bag,labels\na,u\n"})


def test_feature_files_reach_no_other_file(tmp_path):
    (tmp_path / "secret").write_bytes(bytes(64))
    with h5py.File(file := io.BytesIO(), "w") as stored:
        stored.create_dataset(
            "features", (2, 4), "f8", external=[(str(tmp_path / "secret"), 0, 64)]
        )
    assert "not clear which array" in refusal(
        {"a.h5": file.getvalue(), "l.csv": "bag,labels\na,u\n"}
    )


def test_coco_keeps_odd_names_and_images_without_annotations():
    coco = {
        "images": [{"id": 1, "file_name": "x/a.png"}, {"id": 2, "file_name": "b.png"}],
        "categories": [{"id": 7, "name": "bear, teddy"}, {"id": 8, "name": "NA"}],
        "annotations": [{"image_id": 1, "category_id": n} for n in (7, 7, 8)],
    }
    data = read({"a.png": photo("red"), "b.png": photo("blue"), "c.json": json.dumps(coco)})
    assert [data.labels_of(0), data.labels_of(1)] == [
        ["bear, teddy", "NA"],
        [],
    ] and data.labelled.all()


def test_tiles_under_folders_of_labels():
    files = {
        f"{label}/s{n}/{k}.png": photo((n, k, 0)) for n, label in enumerate("uuv") for k in range(3)
    }
    data = read({"z.zip": zipped(files)}, generator="tiles")
    assert (data.bag_ids, data.label_names) == (["u/s0", "u/s1", "v/s2"], ["u", "v"])
    assert data.regions[0].boxes.tolist() == [[0, 0, 0.5, 0.5], [0.5, 0, 1, 0.5], [0, 0.5, 0.5, 1]]


@pytest.mark.parametrize(
    "arguments",
    [
        lambda: (ROWS,),
        lambda: (ROWS.set_index("bag"), "labels"),
        lambda: (FEATURES, FLAGS.astype(bool)),
        lambda: (FEATURES, LISTING),
        lambda: (FEATURES, {id_: CLEAN.labels_of(bag) for bag, id_ in enumerate(CLEAN.bag_ids)}),
        lambda: (ROWS[["bag", "labels"]].assign(x=FEATURES.iloc[:, 1:].to_numpy().tolist()),),
    ],
)
def test_from_frame(arguments):
    assert_is_clean(Dataset.from_frame(*arguments()))


def test_from_frame_keeps_every_digit():
    values = np.random.default_rng(0).normal(size=36) * 10.0 ** np.arange(-18, 18)
    values[:3] = 100.0, 1.234, 0.0
    data = Dataset.from_frame(ROWS.assign(tilt=values))
    assert np.concatenate(data.bags)[:, 3].tolist() == values.tolist()


def test_the_templates_read_back():
    data = read({"t.csv": text(template())})
    assert content(data)["plot 2"] == ([[9.6, 0.5]], ["elm"])
    assert data.n_unlabelled == 1


SURVEY = ROWS.rename(columns={"bag": "plot", "labels": "species"})
TREE_NUMBERS = SURVEY.groupby("plot").cumcount() + 1


@pytest.mark.parametrize(
    "table",
    [
        lambda: SURVEY.assign(tree_id=TREE_NUMBERS),
        lambda: SURVEY[SURVEY.columns[::-1]][["species", *CLEAN.feature_names, "plot"]],
        lambda: FEATURES.join(FLAGS.replace({1: "Present", 0: "absent"}), on="bag"),
    ],
)
def test_the_bag_id_is_what_gathers_equal_labels(table):
    assert_is_clean(read({"t.csv": text(table())}))


def test_new_bags_are_grouped_by_the_training_sets_id_column(tmp_path):
    [saved] = write_dataset(Dataset.from_frame(SURVEY), tmp_path / "d.miml")
    new = pd.concat([TREE_NUMBERS.rename("tree_id"), SURVEY.drop(columns="species")], axis=1)
    assert Dataset.from_frame(new, like=read_dataset(saved)).bag_ids == CLEAN.bag_ids


def test_counts_and_marks_never_become_names():
    counts = (3 * FLAGS).reset_index().melt("bag", var_name="species", value_name="count")
    assert_is_clean(read({"f.csv": text(FEATURES), "labels.csv": text(counts)}))
    table = FEATURES.join(FLAGS.replace({1: "seen", 0: "unseen"}), on="bag")
    assert "Write 1 or 0" in refusal({"t.csv": text(table)}, label_columns=TREES)
    assert_is_clean(read({"t.csv": text(FEATURES.join(7 * FLAGS, on="bag"))}, label_columns=TREES))


def test_a_name_per_instance_makes_the_bags_labels_on_request():
    files = {"t.csv": "bag,x,species\na,1.5,oak\na,2.5,elm\nb,3.5,oak\n"}
    assert "all the names on its rows" in refusal(files)
    assert read(files, label_columns="species").labels_of(0) == ["elm", "oak"]


def test_a_label_table_may_hold_measurements_of_the_bags_too():
    plots = LISTING.assign(elevation=np.arange(12) * 10.5)
    assert_is_clean(read({"trees.csv": text(FEATURES), "plots.csv": text(plots)}))


@pytest.mark.parametrize("label", ["not surveyed", "OAK"])
def test_placeholders_and_other_spellings_among_the_labels_are_named(label):
    table = text(ROWS.assign(labels=ROWS["labels"].replace("elm", label)))
    assert label.lower() in upload({"t.csv": table}).notices[0].lower()


def test_a_counter_within_each_bag_is_left_out_with_a_notice():
    reading = upload({"t.csv": text(ROWS.assign(tree=TREE_NUMBERS))})
    assert reading.dataset.n_features == 4 and "'tree'" in reading.notices[0]


def test_an_id_that_fits_the_labels_is_kept_and_one_that_is_passed_over_is_named():
    rows = [(f"i{n - (n == 1)}", f"w{n // 6}", n / 7, TREES[n // 6]) for n in range(18)]
    table = pd.DataFrame(rows, columns=["image", "wood", "x", "labels"])
    assert len(read({"t.csv": text(table)})) == 17
    assert (
        "from 'plot', whose rows agree"
        in upload({"t.csv": (CASES / "row-ids.csv").read_text()}).notices[0]
    )


def test_a_table_of_features_is_still_read_beside_other_files():
    assert_is_clean(
        read({"t.csv": text(ROWS), "map.tif": photo("red", "TIFF"), "mean.npy": npy(HAS)})
    )
    assert_is_clean(
        read({"t.csv": text(ROWS), "codes.csv": "code,means\na,b\n"}, data_file="t.csv")
    )
