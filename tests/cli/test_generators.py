"""The commands with a pretrained model, and with a user's own."""

from pathlib import Path

from miml_core import read_dataset

EMBED = """
import numpy as np

def embed(picture):
    with open("calls", "a") as calls:
        calls.write(".")
    return np.asarray(picture.resize((2, 2)))
"""


def test_a_model_is_fetched(miml):
    status, out, _ = miml("fetch", "dinov2")
    assert status == 0 and "dinov2 is ready" in out


def test_a_missing_model_names_the_flag_that_does_without_it(miml, no_model, photo_folder):
    for words in (["fetch", "dinov2"], ["info", photo_folder]):
        status, _, error = miml(*words)
        assert status == 1 and "88 MB" in error and "--generator grid-3" in error
    assert miml("info", photo_folder, "--generator", "grid-3")[0] == 0


def test_own_generator_sees_each_photo_once(miml, own_file, photo_folder):
    own_file.write_text(EMBED)
    flag = "--generator=mine.py:embed"
    assert miml("convert", photo_folder, "set.miml", flag)[0] == 0
    data = read_dataset("set.miml")
    assert Path("calls").read_text() == "...."
    assert (data.sizes[0], len(data.pictures), len(data.regions)) == (4, 4, 4)
    status, _, error = miml("info", photo_folder, "--generator", "mine.py:missing")
    assert status == 1 and "no function" in error
