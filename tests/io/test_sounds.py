"""Sound files, their timed labels, and the bags that they make."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
import soundfile

from miml_core import MIMLError, compare, load_dataset, predict, read_dataset, rebag, write_dataset
from miml_core.cli import main
from miml_core.io import ReadOptions, inspect_upload
from miml_core.media import open_sound, playable
from tests.sounds import chirps, recorded, tone

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tSpecies\n"


def read(files, **options):
    return inspect_upload(list(files.items()), ReadOptions(**options))


def loudest(data, bag=0):
    return float(
        data.feature_names[data.bags[bag][:, :40].mean(axis=0).argmax()].split()[0].replace(",", "")
    )


@pytest.mark.parametrize(
    ("suffix", "rate", "channels"),
    [
        ("wav", 8000, 1),
        ("WAV", 96_000, 4),
        ("flac", 44_100, 2),
        ("ogg", 22_050, 1),
        ("mp3", 48_000, 2),
    ],
)
def test_any_format_rate_and_channels_give_the_same_pitch_and_level(suffix, rate, channels):
    file = recorded(np.tile(tone(2000, 3, rate)[:, None], channels), rate, suffix)
    data = read({f"a.{suffix}": file, "b.wav": recorded(tone(2000, 3))}, generator="mel").dataset
    assert loudest(data) == pytest.approx(2000, rel=0.06)
    assert data.bags[0][2, :40].max() == pytest.approx(data.bags[1][2, :40].max(), abs=0.7)
    assert data.windows[0] == pytest.approx(np.arange(5)[:, None] / 2 + [0, 1], abs=0.03)


def test_bats_get_their_own_window_and_band_and_are_played_slower():
    file = {"bat.wav": recorded(tone(45_000, 0.5, 250_000), 250_000)}
    data = read(file, generator="mel", window="50ms", band="15-120kHz").dataset
    assert loudest(data) == pytest.approx(45_000, rel=0.04) and len(data.bags[0]) == 19
    heard = open_sound(playable(data.sounds[0], 10))
    assert abs(np.fft.rfft(heard.samples)).argmax() / heard.seconds == pytest.approx(4500, rel=0.01)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3"])
def test_silent_cut_off_and_short_files_are_named_and_left_out(suffix):
    whole = recorded(np.random.default_rng(0).normal(0, 0.1, 90_000), suffix=suffix)
    files = {"good": whole, "cut": whole[: len(whole) * 2 // 3], "junk": b"no sound"}
    files |= {
        "mute": recorded(np.zeros(40_000), suffix=suffix),
        "blip": recorded(tone(500, 0.1), suffix=suffix),
    }
    reading = read({f"{name}.{suffix}": content for name, content in files.items()})
    assert reading.dataset.bag_ids == [f"good.{suffix}"]
    for name, cause in {
        "cut": "again",
        "junk": "not a whole",
        "mute": "silent",
        "blip": "shorter",
    }.items():
        assert any(f"{name}.{suffix}" in one and cause in one for one in reading.notices)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "dawn.Table.1.selections.txt",
            RAVEN
            + "1\tSpectrogram 1\t1\t2\t4\t500\twren\n2\tSpectrogram 1\t1\t19.9\t23\t90\towl\n",
        ),
        ("Dawn.txt", "2,000\t4,000\twren\r\n\\\t500\t900\r\n\r\n19,9\t23\towl\r\n"),
        ("dawn_labels.txt", "2\t4\twren\n19.9\t23\towl\n"),
        ("events.csv", "File;Onset;Offset;Label\ndawn.wav;2;4;wren\ndawn.wav;19,9;23;owl\n"),
    ],
)
def test_times_label_the_bags_of_a_long_recording_and_their_instances(name, text):
    files = {
        "dawn.wav": recorded(tone(900, 33)),
        "dusk.wav": recorded(tone(500, 4)),
        name: text.encode(),
    }
    data = read(files).dataset
    assert data.bag_ids == ["dawn.wav@0s", "dawn.wav@10s", "dawn.wav@20s", "dusk.wav"]
    assert data.groups == ["dawn.wav"] * 3 + ["dusk.wav"]
    assert list(map(data.labels_of, range(3))) == [["wren"], [], ["owl"]]
    assert data.labelled.tolist() == [True, True, True, False]
    starts = [
        data.windows[bag][data.instance_labels[bag].any(axis=1), 0].tolist() for bag in range(3)
    ]
    assert starts == [[1.5, 2, 2.5, 3, 3.5], [], [0, 0.5, 1, 1.5, 2, 2.5]]


def test_one_raven_table_for_several_files_needs_their_offsets():
    sounds = {name: recorded(tone(900, 4)) for name in ("a.wav", "b.wav")}
    rows = [
        "Selection,Begin Time (s),End Time (s),Begin File,Annotation,File Offset (s)",
        "1,0,1,a.wav,x,0",
        "2,6,7,b.wav,y,2",
    ]
    data = read(sounds | {"t.txt": "\n".join(rows).replace(",", "\t").encode()}).dataset
    assert data.windows[1][data.instance_labels[1][:, 1], 0].tolist() == [1.5, 2, 2.5]
    without = "\n".join(row.rpartition(",")[0] for row in rows).replace(",", "\t")
    assert "File Offset" in read(sounds | {"t.txt": without.encode()}).error


def test_a_recording_whose_labels_have_no_times_stays_one_bag():
    files = {"a.wav": recorded(tone(900, 20)), "l.csv": b"file,labels\na.wav,owl;wren"}
    assert read(files).dataset.bag_ids == ["a.wav"]
    cut = read(files, bag_seconds="10")
    assert len(cut.dataset) == 2 and any("may not hold them" in one for one in cut.notices)
    files["a.wav"] = recorded(tone(900, 310, 2000), 2000)
    assert "--bag-seconds" in read(files).error
    assert len(read(files, bag_seconds="300").dataset) == 1


def test_a_copy_in_two_folders_is_one_bag():
    with ZipFile(buffer := BytesIO(), "w") as archive:
        for path, pitch in {"owl/a.wav": 400, "wren/a.wav": 400, "wren/b.wav": 900}.items():
            archive.writestr(path, recorded(tone(pitch, 2)))
    assert read({"z.zip": buffer.getvalue()}).dataset.labels.tolist() == [[1, 1], [0, 1]]


def test_too_much_sound_is_refused_from_the_headers():
    assert "limit of 24" in read({"slow.wav": recorded(np.ones(90_000) / 2, 1)}).error


@pytest.mark.parametrize(
    "option", [{"window": "0"}, {"band": "high"}, {"band": "9-3"}, {"bag_seconds": "9999"}]
)
def test_wrong_options_are_named(option):
    assert (
        f"{next(iter(option))} must be" in read({"a.wav": recorded(tone(900, 2))}, **option).error
    )


def test_a_saved_set_labels_next_months_recordings_in_its_own_way(tmp_path):
    chirps(tmp_path / "june")
    flags = ["--window", "0.5", "--band", "100-6000"]
    assert not main(["convert", str(tmp_path / "june"), str(tmp_path / "m.miml"), *flags])
    saved = read_dataset(tmp_path / "m.miml")
    assert sum(map(len, saved.sounds)) < sum(f.stat().st_size for f in tmp_path.rglob("*.wav")) / 3
    assert rebag(saved, "cepstra").generator_options == saved.generator_options
    soundfile.write(tmp_path / "july.flac", tone(3000, 3, 48_000), 48_000)
    new = read_dataset(tmp_path / "july.flac", like=saved)
    assert new.windows[0][0].tolist() == [0, 0.5]
    write_dataset(new, tmp_path / "new.miml")
    assert predict(saved, new, "citation-knn")["labels"].tolist() == ["high"]


def test_sound_options_are_refused_for_pictures(outfits):
    with pytest.raises(MIMLError, match="no option window"):
        rebag(outfits.subset([0, 1]), "grid-2", window=1)


@pytest.mark.slow
def test_esc_10_and_soundscapes_reach_their_figures():
    def means(data, *names):
        return compare(data, names).groupby("algorithm", sort=False).mean(numeric_only=True)

    clips, mixtures = load_dataset("esc-10"), load_dataset("soundscapes")
    assert np.bincount(clips.folds).tolist() == [80] * 5 and len(clips.bag_credits) == 400
    knn, forest = 1 - means(clips, "miml-knn", "pooled-forest")["one_error"]
    assert knn > 0.667 and forest >= 0.84
    assert means(mixtures, "set-kernel")["average_precision"].item() >= 0.78
    assert set(mixtures.labels.sum(axis=1)) == {1, 2, 3}
    for labels, own in zip(mixtures.labels, mixtures.instance_labels, strict=True):
        assert (own.any(axis=0) <= labels).all()


TRACK = "0.5\t1.75\twren\n3.25\t4.5\ttit\n"


def with_track(track):
    return read({"dawn.wav": recorded(tone(500, 6, 8000), 8000), "dawn.txt": track.encode()})


def labels_in_time(track):
    data = with_track(track).dataset
    return data.label_names, data.instance_labels[0].tolist()


@pytest.mark.parametrize(
    "track",
    [
        "Dawn chorus, 2026\n# Site: 4\n\n" + TRACK,
        "Start\tEnd\tLabel\n" + TRACK,
        TRACK.replace("\t", ","),
        TRACK.replace("\t", ";").replace(".", ","),
        '"5e-1"\t"1.75"\t"wren"\n"3.25"\t"4.5"\t"tit"\n',
        "Selection;Begin Time (s);End Time (s);Annotation\n1;0,5;1,75;wren\n2;3,25;4,5;tit\n",
    ],
)
def test_a_track_that_a_spreadsheet_saved_gives_the_same_labels(track):
    assert labels_in_time(track) == labels_in_time(TRACK)
    assert set(labels_in_time(track)[0]) == {"wren", "tit"}


@pytest.mark.parametrize("start", ["n/a", ""])
def test_a_tracks_first_row_is_not_taken_for_a_title(start):
    assert "is not a start, an end and a label" in with_track(TRACK.replace("0.5", start)).error
