"""The server reads in threads, so a reader may not change the warning filters as it goes."""

import subprocess
import sys
import warnings
import zipfile
from io import BytesIO

import openpyxl
import pytest

from miml_core.io import FORMATS, export_bytes
from tests.brute_force import learnable
from tests.io.samples import read, zipped


def workbook(x=1.5, number_format="General"):
    book = openpyxl.Workbook()
    for row in (["bag", "x", "labels"], ["a", x, "cat"], ["b", 2.5, "dog"]):
        book.active.append(row)
    book.active["B2"].number_format = number_format
    buffer = BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def test_no_reader_swaps_the_warning_filters(monkeypatch):
    files = [{f"d{form.suffix}": export_bytes(learnable(), key)} for key, form in FORMATS.items()]
    files.append({"d.xlsx": workbook()})
    callers = []

    def spy(*arguments, swap=warnings.catch_warnings, **options):
        callers.append(sys._getframe(1).f_globals["__name__"])
        return swap(*arguments, **options)

    monkeypatch.setattr(warnings, "catch_warnings", spy)
    assert all(len(read(one)) >= 2 for one in files)
    assert not [name for name in callers if name.startswith("miml_core")]


def test_excels_drop_down_lists_are_not_worth_a_warning(tmp_path):
    archive = zipfile.ZipFile(BytesIO(workbook()))
    extension = b'<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}"/></extLst></worksheet>'
    parts = {n: archive.read(n).replace(b"</worksheet>", extension) for n in archive.namelist()}
    (tmp_path / "d.xlsx").write_bytes(zipped(parts))
    with pytest.warns(UserWarning, match="Data Validation"):
        openpyxl.load_workbook(tmp_path / "d.xlsx")
    # In a process of its own, because pytest resets the filters for each test.
    code = "import sys, miml_core; print(len(miml_core.read_dataset(sys.argv[1])))"
    run = subprocess.run([sys.executable, "-c", code, tmp_path / "d.xlsx"], capture_output=True)
    assert (run.stdout.strip(), run.stderr) == (b"2", b"")
