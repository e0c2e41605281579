"""The commands with a data folder that cannot be written, and how often they verify a file."""

import hashlib
from io import BytesIO

import pytest

from miml_core.catalog.derived_sets import derived
from miml_core.catalog.download import Download
from miml_core.catalog.named_sets import CATALOG, CatalogEntry
from miml_core.io import export_bytes
from miml_core.io.formats.native import read_native
from tests.brute_force import learnable


@pytest.fixture
def download(tmp_path, monkeypatch):
    """That of a catalog set "tiny", which also keeps a derived file."""
    content = export_bytes(learnable(), "miml")
    file = Download("tiny.miml", "unused", len(content), hashlib.sha256(content).hexdigest())
    (tmp_path / file.name).write_bytes(content)

    def load():
        data = read_native(BytesIO(file.read()[file.name]))
        return derived("derived", lambda: data)

    monkeypatch.setitem(CATALOG, "tiny", CatalogEntry("", "", "", load, (file,)))
    monkeypatch.setenv("MIML_MIRROR", str(tmp_path))
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    return file


@pytest.fixture
def blocked(download):
    """Unlike a folder's mode, a file in its place stops root too."""
    download.path.parent.touch()
    return download.path.parent


def test_fetch_names_the_folder_and_the_setting(miml, blocked):
    status, out, err = miml("fetch", "tiny")
    assert (status, out) == (1, "")
    assert f"error: tiny.miml cannot be written to the data folder {blocked} (" in err
    assert "Set MIML_DATA_DIR" in err


def test_results_need_no_data_folder(miml, blocked):
    status, out, err = miml("compare", "tiny", "--algorithms", "miml-knn", "--folds", 2)
    assert status == 0 and "Hamming loss" in out
    assert "note: tiny.miml cannot be written" in err and "computed anew each time" in err


def test_reproduce_gives_its_table_without_a_data_folder(miml, downloaded, tmp_path, restart):
    (tmp_path / "data").touch()
    status, out, err = miml("reproduce", "--only", "repair")
    assert status == 0 and "0.787 ± 0.019" in out
    assert "MIML_DATA_DIR" in err and "Results cannot be saved" in err


def test_a_file_is_hashed_once_and_again_when_it_changes(miml, download, monkeypatch):
    hashed, verified = [], Download.verified
    monkeypatch.setattr(Download, "verified", lambda *a: hashed.append(a[1]) or verified(*a))
    content = (download.path.parent.parent / download.name).read_bytes()
    download.path.parent.mkdir()
    download.path.write_bytes(content)
    assert (miml("fetch", "tiny")[0], hashed) == (0, [content])
    download.path.write_bytes(b"damaged")
    assert miml("fetch", "tiny")[0] == 0
    assert (hashed[1], download.path.read_bytes()) == (b"damaged", content)
