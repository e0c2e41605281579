"""What commands write is whole, says what it is, and never replaces what they read."""

import errno
import io
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from miml_core import Dataset, predict, read_dataset, suspect_labels, write_dataset
from miml_core.cli import main
from miml_core.io import spreadsheet_csv
from miml_core.views.writers.shells import as_command_word
from tests.brute_force import learnable
from tests.io.samples import document_table

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
NO_BETTER = "no better than the label prior"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Gives the content of every file in the working folder."""
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    for table in (CASES / "two-tables").iterdir():
        Path("folder", table.name).write_bytes(table.read_bytes())
    Path("new.csv").write_bytes((CASES / "clean.csv").read_bytes())
    Path("texts.csv").write_text(document_table(), "utf-8")
    Path("ch.csv").write_text("bag,suggested\n1,label2\n")
    for name in ("x.csv", "x.arff", "x.miml"):
        write_dataset(learnable(30), name)
    os.link("x.csv", "linked.csv")
    os.link("x.csv", "page.html")
    Path("pointer.csv").symlink_to("x.csv")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "predict folder new.csv --output folder/labels.csv",
        "predict x.csv x.miml --save x.miml",
        "predict folder new.csv --save-folds new.csv",
        "compare folder --save-folds folder/features.csv",
        "rank x.csv new.csv --save-folds new.csv",
        "convert texts.csv texts.csv",
        "audit x.csv --apply ch.csv --save ch.csv",
        "convert x.csv linked.csv",
        "sweep x.csv --save-folds pointer.csv",
        "neighbors x.csv --save-atlas folder/../x.csv",
        "compare x.arff --save-folds x.xml",
        "convert x.arff x.ARFF",
        "audit x.csv --output x.csv",
        "instances x.csv --html page.html",
    ],
)
def test_no_input_is_written_over(miml, files, command):
    before = files()
    status, out, err = miml(*command.split())
    assert (status, out, files()) == (1, "", before) and "is being read" in err


def test_one_output_does_not_replace_another(miml):
    status, _, err = miml("audit", "x.csv", "--save-folds", "a.csv", "--output", "a.csv")
    assert status == 1 and "another result" in err and "fold" in pd.read_csv("a.csv")


def test_a_run_without_a_result_leaves_the_previous_output(miml, files):
    before = files()
    words = "compare", "x.csv", "--algorithms", "miml-knn", "--r", 99, "--output", "new.csv"
    assert miml(*words, "--html", "new.html")[0] == 1 and files() == before


@pytest.mark.parametrize(
    "command",
    [
        "sweep x.csv --r 2 --c 0,2",
        "compare x.csv --algorithms ml-knn",
        "rank x.csv --algorithms ml-knn",
        "neighbors x.csv --right distance=maximal --fold 1",
        "instances x.csv",
        "predict x.csv x.miml --algorithm ml-knn",
        "audit x.csv",
    ],
)
def test_every_view_has_every_format(miml, command):
    words = *command.split(), "--folds", 2
    status, out, _ = miml(*words, "--csv", "--output", "rows.csv", "--save-folds", "folds.csv")
    assert status == 0 and len(pd.read_csv("folds.csv")) == 30
    pd.testing.assert_frame_equal(pd.read_csv("rows.csv"), pd.read_csv(io.StringIO(out)))
    assert miml(*words, "--markdown")[1].startswith("## ")
    assert r"\begin{tabular}" in miml(*words, "--latex")[1]


def test_a_full_disk_leaves_the_previous_output_whole(miml, files, monkeypatch):
    assert miml("audit", "x.csv", "--output", "out.csv")[0] == 0
    before, write = files(), Path.write_bytes

    def cut_off(path, content):
        write(path, content[:50])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", cut_off)
    status, _, err = miml("audit", "x.csv", "--output", "out.csv")
    assert (status, files()) == (1, before) and "No space left" in err


def test_a_table_is_what_its_suffix_says(miml):
    status, _, err = miml("audit", "x.csv", "--output", "rep.html")
    assert status == 1 and "cannot be written as .html" in err and not Path("rep.html").exists()
    for name in ("a.tsv", "a.dat"):
        assert miml("audit", "x.csv", "--output", name)[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("a.tsv", sep="\t"), pd.read_csv("a.dat"))


def test_csv_is_utf8_whatever_the_console_takes(monkeypatch):
    write_dataset(replace(learnable(30), label_names=["łąka", "las", "pole"]), "polish.miml")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["audit", "polish.miml", "--csv"]) == 0
    assert "łąka" in sys.stdout.buffer.getvalue().decode("utf-8")


def test_our_signed_figures_stay_numbers_and_formulas_stay_text():
    cells = ["-0.086", "+0.012", "-1+1", "-1", "+0.5*A1"]
    written = spreadsheet_csv(pd.DataFrame({"a": cells})).split()[1:]
    assert written == ["-0.086", "+0.012", "'-1+1", "'-1", "'+0.5*A1"]


@pytest.mark.parametrize("names", [["a;b", "a", "b"], ["oak; old", "; ash", "elm;"]])
def test_the_audits_own_output_can_be_applied_whatever_the_labels_hold(miml, names):
    data = replace(learnable(), label_names=names).relabelled({"1": names})
    write_dataset(data, "odd.miml")
    assert miml("audit", "odd.miml", "--output", "doubts.csv")[0] == 0
    assert miml("audit", "odd.miml", "--apply", "doubts.csv", "--save", "new.miml")[0] == 0
    changed, suggested = (
        read_dataset("new.miml"),
        suspect_labels(data).set_index("bag")["suggested"],
    )
    found = ["; ".join(changed.labels_of(bag)) for bag in range(len(data))]
    assert found == suggested[data.bag_ids].tolist() and changed.labels_of(0) != names


@pytest.mark.parametrize("name", ["-docs.csv", "--docs.csv", "~docs.csv"])
def test_an_offered_command_reaches_a_file_of_any_name(miml, name):
    Path("x.csv").rename(Path.cwd() / name)
    assert miml("info", *map(as_command_word, [name, "--separator=,"]))[0] == 0


def test_markdown_keeps_a_sets_name_as_text(miml):
    write_dataset(replace(learnable(30), name="# [a](b) *c* <i>|_d_"), "odd.miml")
    out = miml("rank", "odd.miml", "x.csv", "--algorithms", "ml-knn", "--r", 3, "--markdown")[1]
    assert (
        out.count(r"# \[a\](b) \*c\* \<i>\|\_d\_") == 2 and "\n# " not in out and "[a]" not in out
    )


def test_ranks_name_the_parameters_in_force(miml):
    out = miml("rank", "x.csv", "x.miml", "--algorithms", "citation-knn", "--r", 3)[1]
    assert out.count("Citation-kNN: r = 3, c = ") == 2


def test_a_subsample_says_that_it_costs_the_published_split(miml):
    write_dataset(replace(learnable(), folds=np.arange(90) // 60 - 1), "split.miml")
    words = "compare", "split.miml", "--algorithms", "label-prior", "--csv"
    assert "does not keep the published split" in miml(*words, "--sample", 50)[2]
    assert "published" not in miml(*words, "--sample", 90)[2]


@pytest.mark.filterwarnings("ignore:These folds train on a copy")
@pytest.mark.parametrize("spread", [1, 0], ids=["random", "constant"])
def test_audit_and_predict_say_first_when_nothing_was_learned(miml, spread):
    data = Dataset(spread * np.random.default_rng(1).normal(size=(36, 3, 4)), learnable(36).labels)
    write_dataset(data, "noise.miml")
    quick = "--algorithm=ml-knn", "--folds=3"
    for words in (["audit", "noise.miml"], ["predict", "noise.miml", "noise.miml", *quick]):
        out = miml(*words)[1]
        assert NO_BETTER in out.split("\n\n")[2] and "contradict" not in out
        assert NO_BETTER in miml(*words, "--csv")[2]
        assert NO_BETTER not in miml(*(word.replace("noise", "x") for word in words))[1]
    with pytest.warns(UserWarning, match=NO_BETTER):
        rows = suspect_labels(data)
    assert rows["given"].equals(rows["suggested"])
    with pytest.warns(UserWarning, match=NO_BETTER):
        predict(data, data.bags, "ml-knn", folds=3)


def test_a_text_without_a_known_word_gets_no_label_and_comes_first(miml):
    known = read_dataset("texts.csv")
    pd.DataFrame({"id": ["a", "b"], "text": [known.texts[0], "Zzyzx qwerty xylophone."]}).to_csv(
        "more.csv", index=False
    )
    _, out, err = miml(
        "predict", "texts.csv", "more.csv", "--algorithm=ml-knn", "--folds=3", "--csv"
    )
    blank, usual = pd.read_csv(io.StringIO(out), keep_default_na=False).to_dict("records")
    assert [blank[key] for key in ("bag", "labels", "certainty", "unusual")] == ["b", "", 0, True]
    assert [blank[name] for name in known.label_names] == pytest.approx(known.labels.mean(axis=0))
    assert usual["labels"] and not usual["unusual"] and "no known word" in err
