"""The server reads in threads, so a reader may not change the warning filters as it goes."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from miml_core.io import FORMATS, export_bytes, inspect_upload
from tests.brute_force import learnable
from tests.io.samples import read
from tests.io.test_tables import CLEAN, SHEET, workbook


def test_no_reader_swaps_the_warning_filters(monkeypatch):
    files = [{f"d{form.suffix}": export_bytes(learnable(), key)} for key, form in FORMATS.items()]
    files.append({"d.xlsx": workbook(data=SHEET)})
    callers = []

    def spy(*arguments, swap=warnings.catch_warnings, **options):
        callers.append(sys._getframe(1).f_globals["__name__"])
        return swap(*arguments, **options)

    monkeypatch.setattr(warnings, "catch_warnings", spy)
    assert all(len(read(one)) >= 2 for one in files)
    assert not [name for name in callers if name.startswith("miml_core")]


def test_readings_at_the_same_time_keep_their_own_notices():
    both_have_begun = Barrier(2, timeout=60)

    def notices(name):
        waits = [both_have_begun]

        def progress(task, share):
            if task == "Reading the table" and waits:
                waits.pop().wait()

        return inspect_upload([(name, f"A title\n{CLEAN}".encode())], progress=progress).notices

    with ThreadPoolExecutor(2) as pool:
        [first], [second] = pool.map(notices, ["a.csv", "b.csv"])
    assert first.startswith("a.csv: ") and second.startswith("b.csv: ")
