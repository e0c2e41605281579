"""Programs that follow the manual of the last release keep working."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from miml_core.cli import main

MEASURES = (
    "hamming_loss one_error coverage ranking_loss average_precision subset_accuracy micro_f1 "
    "macro_f1 macro_auc micro_auc unranked_bags"
)


@pytest.mark.slow
def test_the_librarys_examples_run():
    manual = (Path(__file__).with_name("7ec52f9") / "library.md").read_text("utf-8")
    names = {"__name__": "manual"}
    for example in re.findall(r"```python\n(.*?)```", manual, re.S):
        exec(example, names)
    np.testing.assert_allclose(names["why"].counts @ names["why"].weights, names["why"].scores)


def rows_of(command, capsys):
    assert main([*command.split(), "--csv"]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


def test_the_first_command_gives_the_figures_that_the_manual_prints(capsys):
    rows = rows_of("sweep outfits --r 5,10 --c 0,20", capsys)
    assert {*rows} == {"r", "c", "fold", "seconds", "shared_seconds", *MEASURES.split()}
    means = rows.groupby(["r", "c"])[["hamming_loss", "average_precision"]].mean()
    printed = [[0.164, 0.832], [0.140, 0.873], [0.155, 0.855], [0.141, 0.874]]
    np.testing.assert_allclose(means, printed, atol=0.00051)


@pytest.mark.parametrize(
    ("command", "columns"),
    [
        (
            "compare --algorithms mimlsvm,ml-knn+tuned --set mimlsvm.gamma=0.2 --repeats 2",
            f"algorithm fold repeat train_seconds test_seconds chosen {MEASURES}",
        ),
        ("rank --algorithms miml-knn --r 3 --c 4", f"algorithm fold dataset {MEASURES}"),
        (
            "neighbors --right learned,distance=maximal --fold 2",
            "query query_labels metric neighbor neighbor_labels distance reference_rank "
            "citer_rank votes other_rank",
        ),
        ("instances --bag {bag} --flip sandal", "bag instance held_out score:sandal"),
        (
            "predict --trial --algorithm ml-knn --precision 0.9",
            "bag labels sandal certainty unusual accepted",
        ),
        ("audit", "bag given suggested doubt duplicates"),
    ],
)
def test_the_commands_keep_their_columns(command, columns, capsys, outfits):
    name, _, flags = command.format(bag=outfits.sample(40).bag_ids[0]).partition(" ")
    rows = rows_of(f"{name} outfits --sample 40 --folds 2 {flags}", capsys)
    assert len(rows) and set(columns.split()) <= {*rows}
