"""Sound files. A long one may be cut into several bags, which form one group."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import SOUND_GENERATORS
from miml_core.datasets.events import Event, labels_during
from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.base import BagFormat, Files, Read
from miml_core.io.join import Annotations
from miml_core.io.names import listed
from miml_core.io.options import option_name
from miml_core.media.sounds.audio_options import LONGEST_BAG_SECONDS, AudioOptions
from miml_core.media.sounds.decoding import (
    check_hours,
    check_whole,
    decoding,
    encode_sound,
    hours_of,
    pieces_of,
)
from miml_core.media.sounds.features import sound_bag
from miml_core.media.sounds.medium import Heard

_OFFERED = {
    "window": ("0.05", "0.25", "0.5", "1", "2"),
    "band": ("0-2000", "0-4000", "0-8000", "0-11025", "1000-10000", "0-20000", "15000-120000"),
    "bag_seconds": ("2", "5", "10", "30", "60", "300"),
}
_MOST_BYTES_A_SECOND = 48_000
_LOWEST_TOP = 100
_MOSTLY = 0.9


@dataclass(frozen=True)
class _Recording:
    """`pieces` has each one's start, end and sound, which a silent piece lacks."""

    pieces: list[tuple[float, float, Heard | None]]
    digest: str


def _hearing(findings: Findings) -> AudioOptions:
    like = findings.like
    return AudioOptions.of(
        findings.options.for_generator if like is None else like.generator_options
    )


def _prepare(files: Files, labelling: Annotations, findings: Findings) -> tuple[Annotations, Read]:
    """Settle by the headers which band all sounds hold, and which of them stay whole."""
    seconds, rates, hours = {}, {}, 0.0
    for id_, [file] in files.items():
        with suppress(MIMLError), file.open() as (stream, _), decoding(stream) as sound:
            check_whole(sound)
            seconds[id_], rates[id_] = sound.frames / sound.samplerate, sound.samplerate
            hours += hours_of(sound)
        check_hours(hours)
    if findings.like is None:
        top = min(rates.values(), default=np.inf) / 2
        if findings.options.band is None and _LOWEST_TOP <= top < AudioOptions().band[1]:
            findings.options = replace(findings.options, band=f"0-{top:g}")
            findings.notice(
                f"The band ends at {top:g} Hz, which is all that the lowest rate holds."
            )
        for option, value in (AudioOptions().options | findings.options.for_generator).items():
            findings.offer(option, dict.fromkeys([*_OFFERED[option], value]), value)
    hearing = _hearing(findings)
    tops = {id_: min(rate / 2, hearing.band[1]) for id_, rate in rates.items()}
    if muffled := [id_ for id_, top in tops.items() if top < 0.95 * max(tops.values())]:
        findings.notice(
            f"The rate of {listed(muffled, 4)} is too low for the top of the band, which sets them "
            f"apart from the others. Set {option_name('band')} to end at {min(tops.values()):g}."
        )
    labelling = _with_times_that_fit(labelling, seconds, findings)
    whole = {files[id_][0] for id_ in _staying_whole(labelling, seconds, findings)}
    generator = str(SOUNDS.generator(findings))
    return labelling, partial(_read, generator=generator, whole=whole)


def _with_times_that_fit(
    labelling: Annotations, seconds: Mapping[str, float], findings: Findings
) -> Annotations:
    """A table may give the times at which its clips were cut from longer recordings."""
    fit = [
        event.start < seconds[id_] and event.end < seconds[id_] + 1
        for id_ in seconds
        for event in labelling.events.get(id_, ())
    ]
    if not fit or np.mean(fit) >= _MOSTLY:
        return labelling
    findings.notice("The times do not fit the sounds, so each label is taken for its whole sound.")
    return replace(labelling, events={})


def _staying_whole(
    labelling: Annotations, seconds: Mapping[str, float], findings: Findings
) -> list[str]:
    """List the recordings whose labels have no times, and so may not hold for any piece."""
    if findings.options.bag_seconds:
        return []
    labelled = np.compress(labelling.labelled, labelling.ids).tolist()
    untimed = [id_ for id_ in labelled if id_ in seconds and id_ not in labelling.events]
    long = [id_ for id_ in untimed if seconds[id_] > LONGEST_BAG_SECONDS]
    if long and findings.like is None:
        findings.offer("bag_seconds", _OFFERED["bag_seconds"], None)
        raise MIMLError(
            f"{listed(long, 4)} is longer than the {LONGEST_BAG_SECONDS} s that a bag may be, and "
            f"its labels have no times. Give them times, or set {option_name('bag_seconds')} to "
            "have it cut into pieces that all get them."
        )
    return [id_ for id_ in untimed if id_ not in long]


def _read(
    file: InputFile,
    findings: Findings,
    generator: str = "cepstra",
    whole: Collection[InputFile] = (),
) -> _Recording:
    hearing, digest, pieces = _hearing(findings), hashlib.sha256(), []
    with file.open() as (stream, size), decoding(stream) as sound:
        check_whole(sound)
        rate, seconds = sound.samplerate, sound.frames / sound.samplerate
        length = seconds if file in whole else hearing.bag_seconds
        if seconds < hearing.window / 2:
            raise MIMLError(
                f"A sound is shorter than half a window of {hearing.window:g} s. For such sounds, "
                f"set {option_name('window')} lower."
            )
        if rate / 2 <= hearing.band[0]:
            raise MIMLError(f"A sound's rate is too low for this {option_name('band')}.")
        # Compressing it again would only lose more.
        is_kept = sound.format in ("OGG", "MP3") and seconds < 1.5 * length
        is_kept &= size < _MOST_BYTES_A_SECOND * (seconds + 1)
        for start, piece in pieces_of(sound, length):
            digest.update(piece.samples)
            heard = None
            if not piece.is_silent:
                encoded = file.read() if is_kept else encode_sound(piece)
                heard = Heard(encoded, *sound_bag(piece, generator, hearing))
            pieces.append((start, start + piece.seconds, heard))
    if not any(heard for _, _, heard in pieces):
        raise MIMLError("A sound is silent.")
    return _Recording(pieces, digest.hexdigest())


def _cut(
    recordings: dict[str, Any], labelling: Annotations, findings: Findings
) -> tuple[dict[str, Any], Annotations]:
    hearing, sounds, origins, spans, silent = _hearing(findings), {}, [], [], []
    for id_, recording in recordings.items():
        for start, end, heard in recording.pieces:
            name = f"{id_}@{round(start, 2):g}s" if len(recording.pieces) > 1 else id_
            if not heard:
                silent.append(name)
                continue
            sounds[name] = heard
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
    recordings: dict[str, _Recording],
    labelling: Annotations,
    hearing: AudioOptions,
    findings: Findings,
) -> None:
    labels = labelling.by_id()
    if long := [id_ for id_, one in recordings.items() if len(one.pieces) > 1]:
        untimed = any(labels.get(id_) and id_ not in labelling.events for id_ in long)
        findings.notice(
            f"Cut into bags of {hearing.bag_seconds:g} s, one group a recording: {listed(long, 4)}."
            + untimed
            * (
                " Each bag gets all its recording's labels, though it may not hold them. Give the "
                f"labels times, or omit {option_name('bag_seconds')}."
            )
        )
    if long and len(recordings) == 1 and findings.like is None:
        findings.notice(
            "With one recording, every fold is tested on moments beside those that it learned "
            "from, so results will be better than on new recordings."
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
    prepare=_prepare,
    cut=_cut,
    identity=lambda recording: recording.digest,
)
