import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from miml_core import Dataset, predict, read_dataset, suspect_labels, write_dataset
from tests.brute_force import learnable


def rows(out):
    return pd.read_csv(io.StringIO(out), dtype={"bag": str}, keep_default_na=False)


def test_saved_choices_need_no_flags(miml, file, tmp_path):
    [new], saved = write_dataset(learnable(9, seed=5), tmp_path / "new.csv"), tmp_path / "m.miml"
    flags = "--algorithm=ml-knn", "--scaling=minmax", "--seed=3", "--set=ml-knn.k=7"
    status, out, _ = miml("predict", file, new, *flags, "--save", saved, "--csv")
    assert status == 0 and miml("predict", saved, new, "--csv")[1] == out
    assert out != miml("predict", file, new, flags[0], "--csv")[1]
    expected = predict(
        learnable(),
        learnable(9, seed=5),
        "ml-knn",
        scaling="minmax",
        seed=3,
        parameters={"ml-knn": {"k": 7}},
    )
    pd.testing.assert_frame_equal(rows(out), expected, check_dtype=False)
    assert "stays as it is" in miml("predict", saved, new, "--save", saved)[2]
    assert "stays as it is" in miml("predict", saved, new, "--output", new)[2]


def test_users_text_is_no_formula_in_excel(miml, tmp_path):
    data = learnable()
    hostile = Dataset(
        data.bags,
        data.labels,
        [f"={n}+1" for n in range(data.n_labels)],
        bag_ids=[f"=A{n}\a" for n in range(len(data))],
    )
    [file] = write_dataset(hostile, tmp_path / "d.miml")
    assert (
        miml(
            "predict",
            file,
            file,
            "--algorithm=ml-knn",
            "--folds=2",
            "--output",
            tmp_path / "out.xlsx",
        )[0]
        == 0
    )
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert "f" not in {cell.data_type for cell in cells} and cells[2].value == "=0+1"


def test_an_audit_is_applied_to_a_copy(miml, file, tmp_path):
    table = rows(miml("audit", file, "--csv")[1])
    pd.testing.assert_frame_equal(table, suspect_labels(learnable()), check_dtype=False)
    table[:2].assign(suggested=["", table["suggested"][1].upper()]).to_excel(
        tmp_path / "c.xlsx", index=False
    )
    assert (
        miml("audit", file, "--apply", tmp_path / "c.xlsx", "--save", tmp_path / "n.miml")[0] == 0
    )
    new, old = read_dataset(tmp_path / "n.miml"), read_dataset(file)
    assert ["; ".join(new.labels_of(new.find(id_))) for id_ in table["bag"][:2]] == [
        "",
        table["suggested"][1],
    ]
    assert {old.bag_ids[b] for b in np.argwhere(new.labels != old.labels)[:, 0]} <= {
        *table["bag"][:2]
    }
    assert old.digest == learnable().digest
    table[:1].assign(suggested="nope").to_csv(tmp_path / "c.csv", index=False)
    assert (
        "Row 2, column 'suggested'"
        in miml("audit", file, "--apply", tmp_path / "c.csv", "--save", tmp_path / "x.miml")[2]
    )


@pytest.mark.slow
def test_a_spreadsheet_is_audited_corrected_and_labels_new_bags(miml, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, sizes = np.random.default_rng(0), {"oak": (20, 2), "elm": (12, 1), "ash": (5, 3)}
    plots = {f"plot {n}": sorted(random.choice(list(sizes), 1 + n % 2, False)) for n in range(70)}
    trees = pd.DataFrame(
        (plot, *(sizes[tree] + random.normal(0, 0.2, 2)).round(1), "; ".join(own))
        for plot, own in plots.items()
        for tree in own * 2
    ).set_axis(["bag", "height", "girth", "labels"], axis=1)
    is_new = trees["bag"].isin(list(plots)[60:])
    trees.loc[trees["bag"] == "plot 0", "labels"] = "; ".join(sorted({*sizes} - {*plots["plot 0"]}))
    trees[~is_new].to_excel("survey.xlsx", index=False)
    trees[is_new].drop(columns="labels").to_csv("autumn.csv", index=False)

    assert miml("audit", "survey.xlsx", "--output", "doubts.xlsx")[0] == 0
    pd.read_excel("doubts.xlsx", engine="openpyxl")[:1].to_excel("doubts.xlsx", index=False)
    for line in (
        "audit survey.xlsx --apply doubts.xlsx --save checked.miml",
        "predict survey.xlsx --save model.miml",
        "predict model.miml autumn.csv --output predictions.xlsx",
    ):
        status, _, err = miml(*line.split())
        assert status == 0, err
    assert read_dataset("checked.miml").labels_of(0) == plots["plot 0"]
    found = (
        pd.read_excel("predictions.xlsx", engine="openpyxl").set_index("bag")["labels"].to_dict()
    )
    assert found == {plot: "; ".join(own) for plot, own in list(plots.items())[60:]}
