"""What labelling tools export, in other spellings too; and the last check of every format."""

import io
import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import tifffile

from miml_core import Dataset, read_dataset
from miml_core.datasets import open_picture
from miml_core.io import export_bytes
from tests.io.samples import (
    EXPORTS,
    choice,
    content,
    document_table,
    documents,
    export,
    photo,
    read,
    refusal,
    upload,
    zipped,
)
from tests.io.test_tables import CLEAN, EXPECTED, workbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
POND = read(export("r-row-names.tsv"))
NAMES = [POND.labels_of(bag) for bag in range(12)]
ROWS = pd.read_csv(EXPORTS / "r-row-names.tsv", sep="\t").reset_index(drop=True)
LABELS = ["heron", "otter", "reed"]
PHOTOS = {f"pond{n}.png": photo((20 * n, 0, 0)) for n in range(12)}
TEXTS = [" ".join(["we walked along the old pond and saw", *own, "today"]) for own in NAMES]
TESTED = {"roboflow": 3, "yolo": 3, "coco-two-parts": 4}


def assert_is_pond(data, ending=""):
    """Each bag has its own labels, whatever its place and its id."""
    numbers = [int(re.search(r"(\d+)(_jpg.*|\.\w+)?$", id_)[1]) for id_ in data.bag_ids]
    found = [data.labels_of(bag) for bag in np.argsort(numbers)]
    assert found == [[name + ending for name in own] for own in NAMES] and data.labelled.all()


@cache
def as_exported(case):
    return read_dataset(EXPORTS / case)


def in_a_zip(files):
    return {"all.zip": zipped(files)}


def told(files, **options):
    return " ".join(upload(files, **options).notices)


@pytest.mark.parametrize("case", sorted(path.name for path in EXPORTS.iterdir()))
def test_every_export_reads_right_without_options(case):
    data = as_exported(case)
    assert len(data) == 12 and POND.labels.sum(axis=0).tolist() == [7, 6, 5]
    if case == "slides-and-patients":
        assert data.labels.sum(axis=0).tolist() == [6, 6, 6]
    else:
        assert_is_pond(data, ", adult" * (case == "lists.parquet"))
    assert data.n_groups == 6 * case.startswith(("slides", "merged"))
    assert (0 if data.folds is None else (data.folds == 0).sum()) == TESTED.get(case, 0)
    if data.generator is None:
        assert (data.n_instances, data.n_features) == (12 if case == "meka.arff" else 42, 4)
    if data.generator is None and case not in ("meka.arff", "lists.parquet"):
        np.testing.assert_allclose(data.bags[1], POND.bags[1], rtol=1e-6)


@pytest.mark.parametrize("case", sorted(path.name for path in EXPORTS.iterdir()))
def test_an_export_deep_in_a_zip_and_with_other_names_reads_the_same(case):
    def other(part):
        for old, new in (
            ("heron", "Grebe"),
            ("pond", "Lake_"),
            ("rec", "take"),
            ("PATIENT", "Donor"),
        ):
            part = part.replace(old, new)
        return part

    files = {
        f"My files/2026/{other(path)}": other(own.decode())
        if re.search("csv|txt|json|xml|yaml|arff", path)
        else own
        for path, own in reversed(export(case).items())
    }
    expected = as_exported(case)
    options = {"generator": expected.generator} if expected.pictures else {}
    found = read(in_a_zip(files) if case != "r-spaces.txt" else files, **options)
    assert sorted(found.labels.sum(axis=0)) == sorted(expected.labels.sum(axis=0))
    assert (found.n_instances, found.n_groups) == (expected.n_instances, expected.n_groups)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("roboflow", "test bags from 'test/_classes.csv'"),
        ("coco-two-parts", "test bags from 'instances_val2017.json'"),
        ("folders-joined-names", "read as a list of labels"),
        ("meka.arff", "just one instance"),
        ("average-row.xlsx", "summary from row 44 on ('Average')"),
    ],
)
def test_what_was_done_is_told(case, words):
    assert words in told(in_a_zip(export(case)))


def tasks(key, values):
    results = [[{"value": {"choices": own}}] for own in NAMES]
    return [
        {"id": n, "data": {key: value}, "annotations": [{"result": result}]}
        for n, (value, result) in enumerate(zip(values, results, strict=True))
    ]


def xml_of(n, name):
    tags = "".join(f'<{"tag" if at else "box"} label="{one}"/>' for at, one in enumerate(NAMES[n]))
    return f'<image id="{n}" name="frames/{name}">{tags}</image>'


def yolo_lines(own):
    return "".join(f"{LABELS.index(name)} 0.1 0.2 0.3 0.4 0.5 0.6\n" for name in own)


def counts():
    return ROWS.assign(
        **{name: ROWS[name] * (2 + ROWS["bag"].str[1:].astype(int) % 3) for name in LABELS}
    )


OTHERS = {
    "Label Studio's JSON of photos": lambda: (
        PHOTOS
        | {"p.json": json.dumps(tasks("image", [f"/data/upload/1/0a1b2c3d-{n}" for n in PHOTOS]))}
    ),
    "Label Studio's JSON of texts": lambda: {"p.json": json.dumps(tasks("text", TEXTS))},
    "Label Studio's boxes": lambda: (
        PHOTOS
        | {
            "min.json": json.dumps(
                [
                    {"img": f"/data/local-files/?d=a%20b/{name}", "id": 90 + n, "annotator": 1}
                    | {"box": [{"x": 1.5, "rectanglelabels": [one]} for one in NAMES[n]]}
                    | {"annotation_id": n, "lead_time": 2.5}
                    for n, name in enumerate(PHOTOS)
                ]
            )
        }
    ),
    "doccano's spans": lambda: {
        "all.jsonl": "\n".join(
            json.dumps(
                {"id": n, "text": text, "label": [[0, 2, one] for one in NAMES[n]], "Comments": []}
            )
            for n, text in enumerate(TEXTS)
        )
    },
    "names joined by # under any header": lambda: {
        "t.csv": pd.DataFrame({"body": TEXTS, "topic": map("#".join, NAMES)}).to_csv(index=False)
    },
    "CVAT": lambda: (
        PHOTOS | {"a.xml": f"<annotations>{''.join(map(xml_of, range(12), PHOTOS))}</annotations>"}
    ),
    "Darknet": lambda: (
        PHOTOS
        | {f"pond{n}.txt": yolo_lines(own) for n, own in enumerate(NAMES)}
        | {"obj.names": "\n".join(LABELS), "train.txt": "\n".join(PHOTOS)}
    ),
    "YOLO with numbered names": lambda: (
        {f"images/{name}": one for name, one in PHOTOS.items()}
        | {f"labels/pond{n}.txt": yolo_lines(own) for n, own in enumerate(NAMES)}
        | {"pond.yml": "names:\n  2: reed\n  0: heron\n  1: otter\n  3: no\n"}
    ),
    "texts beside label files": lambda: (
        {f"text/d{n}.txt": one for n, one in enumerate(TEXTS)}
        | {f"labels/d{n}.txt": "\n".join(own) for n, own in enumerate(NAMES)}
    ),
    "photos beside label files": lambda: (
        PHOTOS | {f"pond{n}.txt": ", ".join(own) for n, own in enumerate(NAMES)}
    ),
    "folders joined by underscores": lambda: {
        f"{'_'.join(own)}/{name}": one
        for own, (name, one) in zip(NAMES, PHOTOS.items(), strict=True)
    },
    "a long table beside other columns": lambda: (
        PHOTOS
        | {
            "t.csv": "photo,who,species,seen\n"
            + "".join(
                f"pond{n},{'AB'[k % 2]}x,{one},{int(one in own)}\n"
                for n, own in enumerate(NAMES)
                for k, one in enumerate(LABELS)
            )
        }
    ),
    "subjects": lambda: (
        PHOTOS
        | {
            "t.csv": "file,by,subjects\n"
            + "".join(f"pond{n},{'AB'[n % 2]}x,{';'.join(own)}\n" for n, own in enumerate(NAMES))
        }
    ),
    "tables of numbers without headers": lambda: (
        {
            f"x/p{n}.csv": pd.DataFrame(bag).to_csv(header=False, index=False)
            for n, bag in enumerate(POND.bags)
        }
        | {"y.csv": ROWS[["bag", *LABELS]].drop_duplicates().to_csv(index=False)}
    ),
    "row names, and a tab after each row": lambda: {
        "t.tsv": (EXPORTS / "r-row-names.tsv").read_text().replace("\n", "\t\n")
    },
    "row names with a point": lambda: {"t.csv": ROWS.set_axis(ROWS.index + 1.0).to_csv()},
    "a table a bag, one with its header in capitals": lambda: (
        {
            f"{bag}.csv": own[list("abcd")]
            .rename(columns=str.upper if bag == "p3" else str)
            .to_csv(index=False)
            for bag, own in ROWS.groupby("bag")
        }
        | {"y.csv": ROWS[["bag", *LABELS]].drop_duplicates().to_csv(index=False)}
    ),
    "aligned columns": lambda: {"t.tsv": ROWS.to_string(index=False)},
    "counts": lambda: {"t.csv": counts().to_csv(index=False)},
    "counts in a label table": lambda: (
        PHOTOS
        | {
            "t.csv": counts()[["bag", *LABELS]]
            .drop_duplicates()
            .replace("^p", "pond", regex=True)
            .to_csv(index=False)
        }
    ),
    "MEKA's labels last": lambda: {
        "m.arff": "@relation 'p: -C -3 -other 1'\n@attribute x numeric\n"
        + "".join(f"@attribute {name} {{0,1}}\n" for name in LABELS)
        + "@data\n"
        + "".join(
            "{0 1.5" + "".join(f",{1 + LABELS.index(one)} 1" for one in own) + "}\n"
            for own in NAMES
        )
    },
}


@pytest.mark.parametrize("kind", OTHERS)
def test_other_exports_of_the_same_kinds(kind):
    data = read(in_a_zip(OTHERS[kind]()))
    assert_is_pond(data)
    assert data.groups is None and (data.generator or data.n_features in (1, 4))


def test_a_task_that_nobody_annotated_is_unlabelled_and_one_choice_may_hold_a_comma():
    table = pd.read_csv(EXPORTS / "label-studio-text.csv").assign(topic=["bear, teddy", "cat"] * 6)
    table.loc[3, ["annotation_id", "annotator", "topic"]] = None
    data = read({"t.csv": table.to_csv(index=False)})
    assert data.label_names == ["bear, teddy", "cat"] and np.flatnonzero(~data.labelled) == [3]


def test_yolo_has_background_photos_and_names_its_faults():
    files = export("yolo")
    del files["train/labels/pond0.txt"]
    data = read(in_a_zip(files))
    assert data.labels_of(data.find("train/images/pond0.jpg")) == [] and data.labelled.all()
    assert "pond1.txt: Line 1: Class 7" in refusal(
        in_a_zip(files | {"train/labels/pond1.txt": "7 0 0 1 1"})
    )


def test_namesakes_in_the_parts_of_a_set_keep_their_own_labels():
    files = {f"{part}/{n}.png": photo("red") for part in ("train", "valid") for n in (1, 2)}
    tables = {
        "train/l.csv": "file,tags\n1.png,a\n2.png,b",
        "valid/l.csv": "file,tags\n1.png,b\n2.png,a",
    }
    data = read(in_a_zip(files | tables))
    assert data.labels[:, 0].tolist() == [True, False, False, True]
    assert data.folds.tolist() == [-1, -1, 0, 0]


def test_plots_that_start_again_at_each_site():
    number = ROWS["bag"].str[1:].astype(int)
    table = ROWS.drop(columns="bag")
    table.insert(0, "plot", number % 4 + 1)
    table.insert(0, "site", (number // 4).map("NSW".__getitem__))
    reading = upload(files := {"t.csv": table.to_csv(index=False)})
    data = reading.dataset
    assert (data.bag_ids[5], data.n_groups, data.feature_names) == ("S/2", 3, list("abcd"))
    np.testing.assert_array_equal(data.labels, POND.labels)
    assert read(files, bag_column=choice(reading, "bag_column").value).digest == data.digest
    assert Dataset.from_frame(table.drop(columns=LABELS), like=data).bag_ids == data.bag_ids


def test_numbered_rows_with_an_empty_last_cell_are_not_guessed_at():
    rows = ROWS.assign(note="").set_axis(ROWS.index + 1)
    assert "as R writes it" in refusal({"t.csv": rows.to_csv(index_label=False)})
    assert len(read({"t.csv": rows.to_csv()})) == len(POND)
    header, _, body = ROWS.to_csv(index=False).partition("\n")
    assert len(read({"t.csv": header + "\n" + body.replace("\n", ",\n")})) == len(POND)


def test_a_headerless_table_under_a_title():
    whole = (EXPORTS.with_name("cases") / "headerless.csv").read_text()
    assert read({"t.csv": f"Musk, version 1\n\n{whole}"}).digest == read({"t.csv": whole}).digest


@pytest.mark.parametrize("cell", ["", "-1", "?"])
def test_an_unknown_cell_among_flags_is_asked_about(cell):
    files = {"t.csv": CLEAN.replace("4,1,1", f"4,1,{cell}")}
    assert re.search("Row 3, column 'sea' .* means unknown.*--unknown-flags", refusal(files))
    assert choice(upload(files), "unknown_flags").candidates == ["absent", "unlabelled"]
    assert read(files, unknown_flags="absent").labels_of(1) == ["forest"]
    assert read(files, unknown_flags="unlabelled").labelled.tolist() == [True, False, True]


def coco(*names):
    return json.dumps(
        {
            "images": [{"id": n, "file_name": name} for n, name in enumerate(PHOTOS)],
            "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
            "annotations": [{"image_id": n, "category_id": n % len(names)} for n in range(12)],
        }
    )


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            lambda: PHOTOS | {"c.json": coco("cat", "dog", "cat & dog")},
            "'cat & dog' look like other",
        ),
        (
            lambda: {"t.csv": "bag,x,labels\na,1,oak\nb,2,elm\nc,3,oak_elm"},
            "'oak_elm' look like other",
        ),
        (
            lambda: {"t.csv": 'bag,x,labels\na,1,"{""k"": [""oak"", ""elm""]}"\nb,2,oak'},
            "pieces of JSON",
        ),
        (lambda: PHOTOS | {"c.json": coco(*(f"k{n}" for n in range(12)))}, "look like ids"),
        (
            lambda: {
                "t.csv": ROWS.drop(columns=LABELS)
                .assign(tag="of " + ROWS["bag"])
                .to_csv(index=False)
            },
            "look like ids",
        ),
    ],
)
def test_labels_that_look_wrong_stop_the_reading(files, words):
    assert words in (message := refusal(files())) and "--label-separator" in message
    assert not choice(upload(files()), "label_separator").value
    kept = read(files(), label_separator="none")
    assert read({"again.csv": export_bytes(kept, "csv")}).label_names == kept.label_names


def test_the_named_separator_splits_any_formats_labels():
    data = read(PHOTOS | {"c.json": coco("cat", "dog", "cat & dog")}, label_separator="&")
    assert (data.label_names, data.labels_of(2)) == (["cat", "dog"], ["cat", "dog"])


def test_documents_that_are_numbers_stop_the_reading():
    files = {f"{'ab'[n % 2]}/{n}.md": f"run {n}\n1.5 2.5\n3.5 4 5\n6 7" for n in range(6)}
    assert re.search("look like tables of numbers.*--generator", refusal(in_a_zip(files)))
    assert len(read(in_a_zip(files), generator="tfidf")) == 6


def test_an_error_starts_with_what_was_ignored():
    files = {f"{n}.HEIC": "x" for n in range(9)} | {
        "labels.csv": "file,cat,dog\n1.HEIC,1,0\n2.HEIC,0,1"
    }
    assert refusal(in_a_zip(files)).startswith(
        "all.zip: Left out files of a kind that cannot be read: '0.HEIC'"
    )


def test_a_file_that_is_added_to_a_faulty_one_replaces_it():
    reading = upload({"broken.csv": CLEAN.replace("0.25", "oops"), "fixed.csv": CLEAN})
    assert content(reading.dataset) == EXPECTED and "left out 'broken.csv'" in reading.notices[0]


def test_only_equal_texts_are_copies():
    def pair(last):
        rows = [(id_, text, ";".join(labels)) for id_, (text, labels) in documents(6).items()]
        test = [("x", rows[0][1] + last, "sea")]
        return {"train.csv": document_table(rows=rows), "test.csv": document_table(rows=test)}

    assert "copies" in told(pair("")) and "copies" not in told(pair(" 12"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_read_on_request(encoding):
    files = {"t.csv": CLEAN.replace("sea", "île").encode(encoding)}
    assert (
        "--encoding" in refusal(files) and encoding in choice(upload(files), "encoding").candidates
    )
    assert read(files, encoding=encoding).label_names == ["forest", "île"]


def test_an_empty_document_is_named():
    rows = [("a", "one two\nthree\nfour", "x"), ("b", "five six\nseven", "y"), ("c", "", "x")]
    assert "empty documents: 'c'" in told({"t.csv": document_table(rows=rows)})


def test_long_quoted_texts_full_of_other_separators():
    text = "He said; she said; they said.\nAnd then; once; more.\n" * 300
    rows = [(f"d{n}", f"{text} {n}", "ab"[n % 2]) for n in range(70)]
    assert len(read({"t.csv": document_table(rows=rows)})) == 70


def test_chinese_features_tell_the_labels_apart():
    data = read_dataset(EXPORTS / "texts-without-spaces.csv")
    has = np.array([bag.any(axis=0) for bag in data.bags])
    assert all((has == label[:, None]).all(axis=0).any() for label in data.labels.T)


def test_a_bag_may_be_called_like_a_summary():
    assert read({"t.csv": CLEAN.replace("\nc,", "\nmax,")}).bag_ids[-1] == "max"
    assert content(read({"t.csv": CLEAN + "Total,1243.25,16,3,1\nMean,310.81,4,,\n"})) == EXPECTED


def test_a_summary_is_known_wherever_its_word_stands():
    assert read({"t.csv": "x,bag,labels\n1.5,a,u\n2.5,b,v\n2,Average,\n"}).bag_ids == ["a", "b"]


def test_an_excel_error_means_unknown():
    rows = [["bag", "x", "labels"], ["a", 1.5, "oak"], ["b", 2.5, "#N/A"], ["c", 3.5, "elm"]]
    assert read({"t.xlsx": workbook(data=rows)}).labelled.tolist() == [True, False, True]


def test_an_opendocument_sheet():
    def cell(text):
        kind = (
            f'"float" office:value="{text}"'
            if text[-1].isdigit() and text[0] != "f"
            else '"string"'
        )
        return (
            f"<table:table-cell office:value-type={kind}><text:p>{text}</text:p></table:table-cell>"
        )

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, line.split(',')))}</table:table-row>"
        for line in CLEAN.split()
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<m/>",
    }
    parts["content.xml"] = f'<d><table:table table:name="s">{rows}</table:table></d>'
    assert content(read({"t.ods": zipped(parts)})) == EXPECTED
    error = '"string" office:string-value="" calcext:value-type="error"><text:p>#N/A'
    parts["content.xml"] = parts["content.xml"].replace('"float" office:value="7"><text:p>7', error)
    assert "Row 5, column 'f1' holds '#N/A'" in refusal({"t.ods": zipped(parts)})


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [
        ("u2", 0, 4095),
        ("i2", -1000, 3000),
        ("i1", -128, 127),
        ("u4", 0, 2**32 - 1),
        ("i4", -(10**6), 10**6),
        ("f4", -2, 5),
    ],
)
def test_deep_pictures_keep_their_order_on_one_scale(kind, low, high):
    ramp = np.tile(np.linspace(low, high, 32), (8, 1))
    files = {"a/0.tif": tiff(ramp.astype(kind)), "b/1.tif": tiff(((ramp + low) / 2).astype(kind))}
    full, dim = (
        np.asarray(open_picture(one))[0, :, 0].astype(int) for one in read(in_a_zip(files)).pictures
    )
    assert np.abs(full - np.linspace(0, 255, 32)).max() < 2
    assert np.abs(dim - np.linspace(0, 128, 32)).max() < 2


def test_a_tiffs_pages_are_its_instances():
    stack = tiff(
        np.arange(5, dtype="u1").repeat(256).reshape(5, 16, 16) * 50, photometric="minisblack"
    )
    files = {"a/0.tif": stack, "a/1.tif": stack, "t.csv": "file,tags\n0,u\n1,v\n2,u"}
    data = read(in_a_zip(files))
    assert data.sizes.tolist() == [5, 5] and len(np.unique(data.bags[0], axis=0)) == 5
    mixed = in_a_zip(files | {"a/2.png": photo("red")})
    assert "Only the first page is read of '0.tif'" in told(mixed)
    assert read(mixed, generator="tiles").sizes.tolist() == [5, 5, 1]
