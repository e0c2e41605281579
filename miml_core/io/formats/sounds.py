"""Sound files. A long one is cut into several bags, which form one group."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import SOUND_GENERATORS
from miml_core.datasets.events import Event, labels_during
from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.base import BagFormat
from miml_core.io.join import Annotations
from miml_core.io.names import listed
from miml_core.io.options import option_name
from miml_core.media.sounds.decoding import (
    check_hours,
    check_whole,
    decoding,
    encode_sound,
    hours_of,
    pieces_of,
)
from miml_core.media.sounds.hearing import Hearing

_OFFERED = {
    "window": ("0.05", "0.25", "0.5", "1", "2"),
    "band": ("0-2000", "0-4000", "0-8000", "0-11025", "1000-10000", "0-20000", "15000-120000"),
    "bag_seconds": ("2", "5", "10", "30", "60", "300"),
}
_MOST_BYTES_A_SECOND = 48_000


@dataclass(frozen=True)
class _Recording:
    """`pieces` has each one's start, end and encoded sound, which a silent piece lacks."""

    pieces: list[tuple[float, float, bytes]]
    rate: int
    digest: str


def _hearing(findings: Findings) -> Hearing:
    like = findings.like
    return Hearing.of(findings.options.for_generator if like is None else like.generator_options)


def _check(files: Sequence[InputFile], findings: Findings) -> None:
    if findings.like is None:
        for option, value in (Hearing().options | findings.options.for_generator).items():
            findings.offer(option, dict.fromkeys([*_OFFERED[option], value]), value)
    _hearing(findings)
    hours = 0.0
    for file in files:
        with suppress(MIMLError), file.open() as (stream, _), decoding(stream) as sound:
            check_whole(sound)
            hours += hours_of(sound)
        check_hours(hours)


def _read(file: InputFile, findings: Findings) -> _Recording:
    hearing, digest, pieces = _hearing(findings), hashlib.sha256(), []
    with file.open() as (stream, size), decoding(stream) as sound:
        check_whole(sound)
        rate, seconds = sound.samplerate, sound.frames / sound.samplerate
        if seconds < hearing.window / 2:
            raise MIMLError(
                f"A sound is shorter than half a window of {hearing.window:g} s. For such sounds, "
                f"set {option_name('window')} lower."
            )
        if rate / 2 <= hearing.band[0]:
            raise MIMLError(f"A sound's rate is too low for this {option_name('band')}.")
        # Compressing it again would only lose more.
        is_kept = sound.format in ("OGG", "MP3") and seconds < 1.5 * hearing.bag_seconds
        is_kept &= size < _MOST_BYTES_A_SECOND * (seconds + 1)
        for start, piece in pieces_of(sound, hearing.bag_seconds):
            digest.update(piece.samples)
            encoded = b"" if piece.is_silent else file.read() if is_kept else encode_sound(piece)
            pieces.append((start, start + piece.seconds, encoded))
    if not any(encoded for _, _, encoded in pieces):
        raise MIMLError("A sound is silent.")
    return _Recording(pieces, rate, digest.hexdigest())


def _cut(
    recordings: dict[str, Any], labelling: Annotations, findings: Findings
) -> tuple[dict[str, Any], Annotations]:
    hearing, sounds, origins, spans, silent = _hearing(findings), {}, [], [], []
    for id_, recording in recordings.items():
        for start, end, encoded in recording.pieces:
            name = f"{id_}@{round(start, 2):g}s" if len(recording.pieces) > 1 else id_
            if not encoded:
                silent.append(name)
                continue
            sounds[name] = encoded
            origins.append(id_)
            spans.append((start, end))
    if silent:
        findings.notice(f"Left out silent stretches: {listed(silent, 6)}.")
    _warn(recordings, labelling, hearing, findings)
    own, events = labelling.for_ids(origins), {}
    for row, (name, id_, (start, end)) in enumerate(zip(sounds, origins, spans, strict=True)):
        if id_ in labelling.events and own.labelled[row]:
            near = [one for one in labelling.events[id_] if one.start <= end and one.end >= start]
            own.matrix[row] = labels_during([(start, end)], near, own.names, hearing.window / 2)[0]
            events[name] = [
                Event(one.start - start, one.end - start, one.label)
                for one in near
                if own.matrix[row, own.names.index(one.label)]
            ]
    groups = own.groups or (origins if list(sounds) != origins else None)
    # Without times for every labelled bag, some instances would pass for having no label.
    are_all_timed = len(events) == np.count_nonzero(own.labelled)
    return sounds, replace(
        own, ids=list(sounds), groups=groups, events=events if are_all_timed else {}
    )


def _warn(
    recordings: dict[str, _Recording], labelling: Annotations, hearing: Hearing, findings: Findings
) -> None:
    labels = labelling.by_id()
    if long := [id_ for id_, one in recordings.items() if len(one.pieces) > 1]:
        untimed = any(labels.get(id_) and id_ not in labelling.events for id_ in long)
        findings.notice(
            f"Cut into bags of {hearing.bag_seconds:g} s, one group a recording: {listed(long, 4)}."
            + untimed
            * (
                " Each bag gets all its recording's labels, though it may not hold them. Give the "
                f"labels times, or set {option_name('bag_seconds')} higher."
            )
        )
    if long and len(recordings) == 1 and findings.like is None:
        findings.notice(
            "With one recording, every fold is tested on moments beside those that it learned "
            "from, so results will be better than on new recordings."
        )
    tops = {id_: min(one.rate / 2, hearing.band[1]) for id_, one in recordings.items()}
    if muffled := [id_ for id_, top in tops.items() if top < 0.95 * max(tops.values())]:
        findings.notice(
            f"The rate of {listed(muffled, 4)} is too low for the top of the band, which sets them "
            f"apart from the others. Set {option_name('band')} to end at {min(tops.values()):g}."
        )
    if late := [
        id_
        for id_, one in recordings.items()
        if any(event.start > one.pieces[-1][1] for event in labelling.events.get(id_, ()))
    ]:
        findings.notice(f"Left out labels that start after the end of {listed(late, 4)}.")


SOUNDS = BagFormat(
    "sound",
    (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff"),
    _read,
    SOUND_GENERATORS,
    "cepstra",
    check=_check,
    cut=_cut,
    identity=lambda recording: recording.digest,
)
