"""Corners of other tools' formats, as their own definitions have them."""

import json
import re
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import soundfile
import xlwt

from miml_core import MIMLError, rebag
from miml_core.media import open_sound
from miml_core.media.sounds.audio_options import AudioOptions
from miml_core.media.sounds.features import sound_bag
from tests.io.samples import photo, read, refusal, upload, zipped
from tests.sounds import recorded, tone

TEXTS = [f"On walk {n} we saw the pond and wrote all of this down." for n in range(6)]
RAVEN = "Selection\tBegin Time (s)\tEnd Time (s)\t"
BOX = " 0.5 0.5 0.2 0.2"


def labels(files, **options):
    data = read({"z.zip": zipped(files)}, **options)
    return {id_: data.labels_of(bag) for bag, id_ in enumerate(data.bag_ids)}


def in_test(files):
    data = read({"z.zip": zipped(files)})
    return np.compress(data.folds == 0, data.bag_ids).tolist()


def photos(*paths):
    return {path: photo((40 * n, 0, 0)) for n, path in enumerate(paths)}


def label_studio(tasks=range(6), **columns):
    own = dict.fromkeys(["annotation_id", "annotator", "created_at", "lead_time"], 1)
    frame = pd.DataFrame(own | {"id": tasks, "text": [TEXTS[n] for n in tasks]} | columns)
    return {"export.csv": frame.sort_index(axis=1).to_csv(index=False)}


def test_label_studio_with_a_task_annotated_twice():
    found = labels(label_studio([0, 0, 1, 2, 3, 4], animal=["u", "v", "u", "v", "u", "v"]))
    assert found["0"] == ["u", "v"] and found["1"] == ["u"]


def test_label_studio_with_a_second_control():
    several = json.dumps({"choices": ["u", "v"]})
    files = label_studio(animals=[several, "u", "v"] * 2, weather=["sun", "rain"] * 3)
    assert "'animals', 'weather'" in refusal(files)
    assert labels(files, label_columns="animals,weather")["0"] == ["sun", "u", "v"]


def test_label_studios_leaves_of_one_name_stay_apart():
    paths = [["Birds", "Other"], ["Plants", "Other"], ["Birds", "Heron"]] * 2
    found = labels(label_studio(kind=[json.dumps([{"taxonomy": [path]}]) for path in paths]))
    assert [found[n] for n in "012"] == [["Birds > Other"], ["Plants > Other"], ["Heron"]]


def doccano(**columns):
    frame = pd.DataFrame({"id": range(6), "text": TEXTS, **columns, "Comments": [[]] * 6})
    return frame.to_json(orient="records", lines=True)


def test_doccano_with_relations_and_with_members():
    spans = [[{"id": 1, "label": name, "start_offset": 0, "end_offset": 2}] for name in "uvuvuv"]
    assert labels({"all.jsonl": doccano(entities=spans, relations=[[]] * 6)})["1"] == ["v"]
    members = {
        "a.jsonl": doccano(label=[["u"]] * 4 + [[]] * 2),
        "b.jsonl": doccano(label=[[]] * 3 + [["v"]] * 3),
    }
    assert list(labels(members).values()) == [["u"]] * 3 + [["u", "v"]] + [["v"]] * 2


def test_ravens_label_column_can_be_chosen():
    sounds = {"a.wav": recorded(tone(900, 2)), "b.wav": recorded(tone(400, 2))}
    files = sounds | {
        f"{n}.Table.1.selections.txt": f"{RAVEN}Bird\tCall\n1\t0\t1\t{n}wl\tsong" for n in "ab"
    }
    assert "'Bird', 'Call'" in refusal({"z.zip": zipped(files)})
    assert labels(files, label_columns="Bird") == {"a.wav": ["awl"], "b.wav": ["bwl"]}


def test_a_selection_runs_on_into_its_end_file():
    sounds = {"a.wav": recorded(tone(900, 3)), "b.wav": recorded(tone(400, 3))}
    rows = "1\t2\t4\t2\ta.wav\tb.wav\towl\n2\t0\t1\t0\ta.wav\ta.wav\twren"
    data = read(
        sounds | {"t.txt": f"{RAVEN}File Offset (s)\tBegin File\tEnd File\tSpecies\n{rows}"}
    )
    assert data.labels.tolist() == [[1, 1], [1, 0]]
    assert data.windows[1][data.instance_labels[1][:, 0], 0].tolist() == [0, 0.5]


def test_times_count_only_if_they_fit_their_file():
    sounds = {f"{n}.wav": recorded(tone(400 + 300 * n, 2)) for n in range(3)}
    cut_from = "file,start,end,class\n0.wav,0,2,dog\n1.wav,58.5,60.5,horn\n2.wav,9,11,dog"
    assert labels(sounds | {"t.csv": cut_from}) == {
        "0.wav": ["dog"],
        "1.wav": ["horn"],
        "2.wav": ["dog"],
    }
    within = sounds | {"t.csv": "file,start,end,class\n0.wav,0,1,dog\n1.wav,1,2,horn\n2.wav,,,"}
    assert read(within).instance_labels and labels(within)["2.wav"] == []
    assert read(within, ignore_columns="start,end").instance_labels is None


def test_yolos_split_in_list_files():
    files = photos("images/a.png", "images/b.png", "images/c.png") | {"obj.names": "u\nv"}
    files |= {f"labels/{name}.txt": f"{n % 2}{BOX}" for n, name in enumerate("abc")}
    assert in_test(
        files | {"train.txt": "./images/a.png\n./images/c.png", "val.txt": "data/images/b.png"}
    ) == ["b.png"]


def test_vocs_split_and_cvats_tags_are_in_imagesets_main():
    files = photos(*(f"JPEGImages/{name}.png" for name in "abc"))
    files |= {
        f"Annotations/{n}.xml": "<annotation><object><name>u</name></object></annotation>"
        for n in "abc"
    }
    lists = {
        "Main/train": "a\nb",
        "Main/val": "c",
        "Segmentation/val": "a",
        "Main/at_dusk_train": "a  1\nb -1",
    }
    files |= {f"ImageSets/{name}.txt": rows for name, rows in lists.items()}
    assert in_test(files) == ["c.png"]
    assert labels(files) == {"a.png": ["at_dusk", "u"], "b.png": ["u"], "c.png": ["u"]}


def test_cvats_names_are_unique_only_within_a_subset():
    images = (
        f'<image name="a.png" subset="{part}"><tag label="{part[:2]}"/></image>'
        for part in ("Train", "Test")
    )
    files = photos("images/Train/a.png", "images/Test/a.png") | {
        "annotations.xml": f"<annotations>{''.join(images)}</annotations>"
    }
    assert labels(files) == {"Test/a.png": ["Te"], "Train/a.png": ["Tr"]}


def test_cocos_keypoints_and_captions_are_passed_over():
    def coco(*names):
        images = [{"id": n, "file_name": f"{n}.png"} for n in range(2)]
        marks = [{"image_id": n, "category_id": n} for n in range(len(names))]
        kinds = [{"id": n, "name": name} for n, name in enumerate(names)]
        return json.dumps({"images": images, "annotations": marks, "categories": kinds})

    kinds = {
        "instances": coco("person", "dog"),
        "person_keypoints": coco("person"),
        "captions": "{}",
    }
    files = photos("val2017/0.png", "val2017/1.png") | {
        f"annotations/{kind}_val2017.json": own for kind, own in kinds.items()
    }
    reading = upload({"z.zip": zipped(files)})
    assert reading.dataset.labels_of(1) == ["dog"] and not reading.notices


def test_errors_and_merged_cells_in_an_old_excel_file():
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for row, cells in enumerate([["x", "labels"], [1.5, "u"], [2.5, "u"], [3.5, "v"], [4.5]]):
        for column, cell in enumerate(cells, 1):
            sheet.write(row, column, cell)
    for first, last, bag in ((0, 0, "bag"), (1, 2, "a"), (3, 3, "b"), (4, 4, "c")):
        sheet.write_merge(first, last, 0, 0, bag)
    sheet.row(4).set_cell_error(2, 0x2A)
    book.save(file := BytesIO())
    reading = upload({"t.xls": file.getvalue()})
    assert reading.dataset.sizes.tolist() == [2, 1, 1] and "filled down" not in str(reading.notices)
    assert reading.dataset.labelled.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("row", "cell", "words"),
    [
        ("", 'table:number-rows-spanned="2"', "Save it as .xlsx"),
        (
            ' table:number-rows-repeated="1000000"',
            'table:number-columns-repeated="95"',
            "too many cells",
        ),
    ],
)
def test_what_an_opendocument_sheet_cannot_tell_is_refused(row, cell, words):
    cell = f'<table:table-cell office:value-type="string" {cell}/>'
    rows = f"<table:table-row{row}>{cell}</table:table-row>"
    assert words in refusal(
        {"t.ods": zipped({"content.xml": f"<table:table>{rows}</table:table>"})}
    )


def test_a_stray_cell_is_refused_before_the_sheet_is_parsed(monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["bag", "x"])
    book.active["CQ1048576"] = 1
    book.save(file := BytesIO())
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)
    assert "too many cells" in refusal({"t.xlsx": file.getvalue()})


@pytest.mark.parametrize("in_lists", [False, True])
def test_parquets_repeated_texts_are_measured_before_they_are_spelled_out(in_lists):
    texts = pa.DictionaryArray.from_arrays(np.zeros(30_000, np.int32), ["word " * 20_000])
    column = pa.ListArray.from_arrays(np.arange(30_001), texts) if in_lists else texts
    pyarrow.parquet.write_table(pa.table({"text": column}), file := BytesIO(), store_schema=False)
    assert "unpacks to 2.8 GB" in refusal({"t.parquet": file.getvalue()})


@pytest.mark.parametrize("rate", [22_050, 44_100])
@pytest.mark.parametrize("starts_loud", [False, True])
def test_a_variable_rate_mp3_without_its_header_is_read_to_its_end(rate, starts_loud):
    parts = [np.random.default_rng(0).normal(0, 0.2, rate), 0.3 * np.sin(np.arange(11 * rate) / 9)]
    samples = np.concatenate(parts if starts_loud else parts[::-1])
    soundfile.write(
        file := BytesIO(),
        samples,
        rate,
        format="MP3",
        bitrate_mode="VARIABLE",
        compression_level=0.5,
    )
    whole = file.getvalue()
    bare = whole[whole.index(whole[:2], re.search(b"LAME", whole).end()) :]
    data = read({"a.mp3": bare, "l.csv": "file,labels\na.mp3,u;v"})
    assert b"Xing" not in bare and data.windows[0].max() == pytest.approx(12, abs=0.3)
    assert open_sound(data.sounds[0]).seconds == pytest.approx(12, abs=0.3)


def test_an_ogg_file_with_a_trailing_tag_is_whole():
    ogg = recorded(tone(900, 2), suffix="ogg")
    assert read({"a.ogg": ogg + b"TAG" + bytes(125)}).windows[0].max() == 2
    assert "ends before" in refusal({"a.ogg": ogg[:-900]})


@pytest.mark.parametrize(
    ("rate", "band"), [(48_000, "0-23000"), (96_000, "0-40000"), (750_000, "9000-300000")]
)
@pytest.mark.parametrize("gain", [0.002, 9])
def test_features_are_those_of_the_sound_as_given(rate, band, gain):
    samples = gain * tone(0.45 * min(rate, 80_000), 1, rate)
    soundfile.write(file := BytesIO(), samples, rate, "FLOAT", format="WAV")
    data = read({"a.wav": file.getvalue()}, band=band, generator="mel")
    expected, _ = sound_bag(open_sound(file.getvalue()), "mel", AudioOptions.of({"band": band}))
    np.testing.assert_allclose(data.bags[0], expected)
    if rate > 48_000:
        np.testing.assert_allclose(rebag(data, "mel").bags[0], expected, atol=0.1)
    else:
        with pytest.raises(MIMLError, match="only up to 19,500 Hz"):
            rebag(data, "cepstra")


def test_the_default_band_is_what_the_lowest_rate_holds():
    files = {f"{rate}.wav": recorded(tone(900, 2, rate), rate) for rate in (8000, 44_100)}
    assert read(files).generator_options["band"] == "0-4000"
    assert read(files, band="0-9000").generator_options["band"] == "0-9000"
