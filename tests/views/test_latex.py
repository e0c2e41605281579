import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from miml_core import write_dataset
from miml_core.cli import main
from miml_core.views.blocks import Table
from miml_core.views.writers.latex import latex_table
from tests.brute_force import learnable


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, booktabs and pdftotext")
def test_tables_compile_and_print_users_text_as_written(tmp_path, capsys):
    hostile = r"[50%] \input{x} #1 a_b & $5 <b> ~ é"
    table = pd.DataFrame(
        {"Name ↑": [hostile, "*"], "Value": ["1.0 ± 0.1 ★", "–"], "n": [0.25, np.nan]}
    )
    wide = pd.DataFrame([["0.123 ± 0.456"] * 12], columns=list("abcdefghijkl"))
    [file] = write_dataset(learnable(), tmp_path / "set.miml")
    for command in ("compare", "rank"):
        assert main([command, str(file), "--algorithms=ml-knn,label-prior", "--latex"]) == 0
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        + "\n"
        + latex_table(Table(table, "Names"), "Slowest ÷ fastest, 3 × 3")
        + latex_table(Table(wide, "Wide"), "")
        + capsys.readouterr().out
        + r"\end{document}",
        "utf-8",
    )
    log = subprocess.check_output(
        ["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, text=True
    )
    printed = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert r"[50%] \input{x} #1" in printed and "1.0 ± 0.1" in printed and "Overfull" not in log
    assert printed.count("Wins/ties/losses") == 2
