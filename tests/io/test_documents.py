from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miml_core import MIMLError, compare, rebag
from miml_core.datasets.medium import headline
from miml_core.media.texts.documents import cut_passages
from tests.io.samples import (
    choice,
    document_table,
    documents,
    read,
    refusal,
    unlabelled_notice,
    upload,
    zipped,
)

DOCUMENTS = documents()
TEXTS = [text for text, _ in DOCUMENTS.values()]
LABELS = [sorted(labels) for _, labels in DOCUMENTS.values()]
FILES = {f"{id_}.txt": text for id_, (text, _) in DOCUMENTS.items()}
LISTING = "file,labels\n" + "".join(f"{i},{';'.join(own)}\n" for i, (_, own) in DOCUMENTS.items())


def rows(make):
    return [make(id_, text, labels) for id_, (text, labels) in DOCUMENTS.items()]


def workbook():
    file = BytesIO()
    frame = pd.DataFrame({"Body": TEXTS, "Tags": map(", ".join, LABELS)})
    frame.to_excel(file, index=False)
    return file.getvalue()


FORMS = {
    "table": lambda: {"t.csv": document_table()},
    "tabs": lambda: {"t.tsv": document_table(separator="\t")},
    "excel": lambda: {"t.xlsx": workbook()},
    "no ids, any name": lambda: {
        "t.csv": document_table(
            ("Bericht", "Thema"), ";", rows(lambda _, t, own: (t, "|".join(own)))
        )
    },
    "flags and a year": lambda: {
        "t.csv": document_table(
            ("id", "year", "abstract", "farm", "sea", "sky"),
            rows=rows(
                lambda i, t, own: (
                    i,
                    1990 + len(t) % 9,
                    t,
                    *(int(n in own) for n in ("farm", "sea", "sky")),
                )
            ),
        )
    },
    "title last": lambda: {
        "t.csv": document_table(
            ("text", "labels", "Title"),
            rows=rows(lambda _, t, own: (t.split("\n\n", 1)[1], ";".join(own), t.split("\n")[0])),
        )
    },
    "paragraphs": lambda: {
        "t.csv": document_table(
            rows=[
                (id_, part, ";".join(own))
                for id_, (text, own) in DOCUMENTS.items()
                for part in text.split("\n\n")
            ]
        )
    },
    "loose files": lambda: FILES | {"labels.csv": LISTING},
    "zip": lambda: {"d.zip": zipped(FILES | {"labels.txt": LISTING, "README.md": "About."})},
    "subfolders": lambda: {
        "d.zip": zipped({f"{n}/{i}.md": t for i, (t, own) in DOCUMENTS.items() for n in own})
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_documents(form):
    data = read(FORMS[form]())
    found = sorted((text, data.labels_of(bag)) for bag, text in enumerate(data.texts))
    assert found == sorted(zip(TEXTS, LABELS, strict=True))
    assert data.generator == "tfidf" and data.presets.scaling == "unit"
    assert (data.sizes == data.labels.sum(axis=1)).all()
    assert {"boats", "wheat", "café"} <= {*data.feature_names} and "the" not in data.feature_names


def test_weights_are_tf_idf_of_each_passage():
    data = read({"t.csv": document_table()})
    passages = [
        text[a:b] for text, own in zip(data.texts, data.passages, strict=True) for a, b in own
    ]
    counts = np.array([passage.count("wheat") for passage in passages])
    rarity = 1 + np.log((1 + len(counts)) / (1 + (counts > 0).sum()))
    expected = np.where(counts > 0, 1 + np.log(counts.clip(1)), 0) * rarity
    found = np.concatenate(data.bags)[:, data.feature_names.index("wheat")]
    np.testing.assert_allclose(found, expected)
    assert compare(data, ["miml-knn"], folds=3, r=3, c=3)["average_precision"].mean() > 0.95


def test_the_halves_of_a_pair_share_one_vocabulary():
    halves = {"train.csv": slice(30), "test.csv": slice(30, None)}
    every = rows(lambda i, t, own: (i, t, ";".join(own)))
    pair = read({name: document_table(rows=every[part]) for name, part in halves.items()})
    whole = read({"t.csv": document_table()})
    np.testing.assert_array_equal(np.concatenate(pair.bags), np.concatenate(whole.bags))
    assert (pair.folds == 0).sum() == 10


def test_features_beside_prose_stay_features_unless_asked():
    table = document_table(
        ("bag", "x", "remark", "labels"), rows=rows(lambda i, t, own: (i, len(t) / 7, t, own[0]))
    )
    reading = upload({"t.csv": table})
    assert reading.dataset.feature_names == ["x"] and "--text-columns" in reading.notices[0]
    assert choice(reading, "text_columns").value == ()
    assert list(read({"t.csv": table}, text_columns="Remark").texts) == TEXTS


def test_text_files_beside_a_feature_table_are_not_documents():
    files = {"data.csv": "bag,x,labels\na,1.5,u\nb,2.5,v\n", "notes.txt": "Hi.", "todo.txt": "Ho."}
    assert read({"d.zip": zipped(files)}).feature_names == ["x"]


def test_faults_are_named():
    empty = document_table(rows=[("a", TEXTS[0], "sea"), ("b", "", "sky"), ("c", TEXTS[1], "sea")])
    assert read({"t.csv": empty}).bag_ids == ["a", "c"]
    assert "No labels were found" in unlabelled_notice({"d.zip": zipped(FILES)})
    assert "choose from 'tfidf', 'minilm'" in refusal({"t.csv": document_table()}, generator="sbn")
    broken = upload(FILES | {"d3.txt": "é".encode("latin-1"), "d4.txt": " ", "l.csv": LISTING})
    assert len(broken.dataset) == 38 and "'d3.txt'. This is not UTF-8" in broken.notices[0]
    with pytest.raises(MIMLError, match=r"no pictures.*tfidf"):
        rebag(broken.dataset, "grid-2")


@given(st.text(st.sampled_from("ab .\n"), max_size=900))
def test_passages_cover_every_word_once(text):
    spans = cut_passages(text)
    assert [word for a, b in spans for word in text[a:b].split()] == text.split()
    assert all(len(text[a:b].split()) < 95 for a, b in spans) and "\n" not in headline(text)


@pytest.mark.slow
def test_minilm_knows_words_that_mean_the_same():
    texts = ["A ship sails the ocean.", "Boats cross a sea.", "Taxes rose last year."]
    table = document_table(rows=[(n, text, "ab"[n % 2]) for n, text in enumerate(texts)])
    ship, boats, taxes = np.concatenate(read({"t.csv": table}, generator="minilm").bags)
    assert len(ship) == 384 and np.linalg.norm(ship - boats) < 0.8 * np.linalg.norm(ship - taxes)


def test_a_mails_subject_is_its_title_and_a_repeating_id_is_no_bag():
    header = "user_id", "subject", "message", "category"
    table = document_table(
        header, rows=rows(lambda i, t, own: (len(t) % 3, *t.split("\n\n", 1), own[0]))
    )
    data = read({"t.csv": table})
    assert list(data.texts) == TEXTS and data.groups is None


def test_nothing_is_lost_without_a_word():
    assert "first row holds a document" in refusal(
        {"t.csv": document_table((TEXTS[0], "sea"), rows=[(t, "sky") for t in TEXTS])}
    )
    files = {"a/1.txt": TEXTS[0], "a/license.txt": "It is what it is.", "b/2.txt": TEXTS[1]}
    reading = upload({"d.zip": zipped(files | {"b/3.docx": "x", "README.txt": "About."})})
    assert reading.dataset.bag_ids == ["a/1.txt", "a/license.txt", "b/2.txt"]
    assert "'3.docx'" in reading.notices[0]
