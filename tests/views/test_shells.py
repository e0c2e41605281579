import subprocess

import pytest

from miml_core.views.writers.shells import shell_lines


def test_one_line_serves_every_shell_where_it_can():
    lines = shell_lines(["miml", "info", "Ann's data (2).csv", "--r", "2,4"])
    assert lines == {"": """miml info "Ann's data (2).csv" --r 2,4"""}


def test_otherwise_powershell_gets_its_own():
    lines = shell_lines(["miml", "info", "Ann's $5 data.csv"])
    assert lines["Windows PowerShell"] == "miml info 'Ann''s $5 data.csv'"


@pytest.mark.parametrize(
    "word", ["a b", "$(x)", "`x`", 'say "x"', "a\\b", "a;b&c", "*", "~", "", "é!"]
)
def test_a_posix_shell_reads_back_every_word(word):
    line = next(iter(shell_lines(["printf", "[%s]", word]).values()))
    assert subprocess.check_output(["sh", "-c", line], text=True) == f"[{word}]"
