"""Sound files. A long one may be cut into several bags, which form one group."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import SOUND_GENERATORS
from miml_core.datasets.events import Event, labels_during
from miml_core.io.files import InputFile
from miml_core.io.formats.base import BagFormat, Contents, ReadBag
from miml_core.io.iterables import without
from miml_core.io.join import Annotations
from miml_core.io.names import listed
from miml_core.io.options import option_name
from miml_core.io.report import offer, warn
from miml_core.io.request import ReadRequest
from miml_core.media.sounds.audio_options import LONGEST_BAG_SECONDS, AudioOptions
from miml_core.media.sounds.bagging import SoundBag
from miml_core.media.sounds.decoding import (
    check_hours,
    check_whole,
    decoding,
    encode_sound,
    hours_of,
    pieces_of,
)
from miml_core.media.sounds.features import sound_bag

_OFFERED = {
    "window": ("0.05", "0.25", "0.5", "1", "2"),
    "band": ("0-2000", "0-4000", "0-8000", "0-11025", "1000-10000", "0-20000", "15000-120000"),
    "bag_seconds": ("2", "5", "10", "30", "60", "300"),
}
_MOST_BYTES_A_SECOND = 48_000
_LOWEST_TOP = 100
_MOSTLY = 0.9


class _Recording(NamedTuple):
    """A sound file. `pieces` has each one's start, end and sound, which a silent piece lacks."""

    pieces: list[tuple[float, float, SoundBag | None]]
    digest: str


def _audio_options(request: ReadRequest) -> AudioOptions:
    return AudioOptions.of(
        request.like.generator_options if request.like else request.for_generator
    )


def _prepare(
    files: Mapping[str, InputFile], annotations: Annotations, request: ReadRequest
) -> tuple[Annotations, ReadRequest, ReadBag]:
    """Settle by the headers which band all sounds hold, and which of them stay whole."""
    seconds, tops, hours = {}, {}, 0.0
    for id_, file in files.items():
        with suppress(MIMLError), file.open() as (stream, _), decoding(stream) as sound:
            check_whole(sound)
            seconds[id_], tops[id_] = sound.frames / sound.samplerate, sound.samplerate / 2
            hours += hours_of(sound)
        check_hours(hours)
    lowest = min(tops.values(), default=0)
    if not request.like:
        if not request.band and _LOWEST_TOP <= lowest < AudioOptions().band[1]:
            request = replace(request, band=f"0-{lowest:g}")
            warn(f"The band ends at {lowest:g} Hz, which is all that the lowest rate holds.")
        for option, value in (AudioOptions().options | request.for_generator).items():
            offer(option, [*_OFFERED[option], value], value)
    highest = min(_audio_options(request).band[1], max(tops.values(), default=0))
    if muffled := [id_ for id_ in tops if tops[id_] < 0.95 * highest]:
        warn(
            f"The rate of {listed(muffled, 4)} is too low for the top of the band, which sets them "
            f"apart from the others. Set {option_name('band')} to end at {lowest:g}."
        )
    # A table may give the times at which its clips were cut from longer recordings.
    fit = [
        event.start < seconds[id_] and event.end < seconds[id_] + 1
        for id_ in seconds
        for event in annotations.events.get(id_, ())
    ]
    if fit and np.mean(fit) < _MOSTLY:
        warn("The times do not fit the sounds, so each label is taken for its whole sound.")
        annotations = replace(annotations, events={})
    whole = [] if request.bag_seconds else _staying_whole(annotations, seconds, request)
    return annotations, request, partial(_read, whole={files[id_] for id_ in whole})


def _staying_whole(
    annotations: Annotations, seconds: Mapping[str, float], request: ReadRequest
) -> list[str]:
    """List the recordings whose labels have no times, and so may not hold for any piece."""
    labelled = compress(annotations.ids, annotations.labelled)
    untimed = [id_ for id_ in labelled if id_ in seconds and id_ not in annotations.events]
    long = [id_ for id_ in untimed if seconds[id_] > LONGEST_BAG_SECONDS]
    if long and not request.like:
        offer("bag_seconds", _OFFERED["bag_seconds"])
        raise MIMLError(
            f"{listed(long, 4)} is longer than the {LONGEST_BAG_SECONDS} s that a bag may be, and "
            f"its labels have no times. Give them times, or set {option_name('bag_seconds')} to "
            "have it cut into pieces that all get them."
        )
    return without(untimed, long)


def _read(file: InputFile, request: ReadRequest, whole: Collection[InputFile] = ()) -> _Recording:
    options, digest, pieces = _audio_options(request), hashlib.sha256(), []
    generator = str(request.wanted_generator or SOUNDS.usual_generator)
    with file.open() as (stream, size), decoding(stream) as sound:
        check_whole(sound)
        seconds = sound.frames / sound.samplerate
        length = seconds if file in whole else options.bag_seconds
        if seconds < options.window / 2:
            raise MIMLError(
                f"A sound is shorter than half a window of {options.window:g} s. For such sounds, "
                f"set {option_name('window')} lower."
            )
        if sound.samplerate / 2 <= options.band[0]:
            raise MIMLError(f"A sound's rate is too low for this {option_name('band')}.")
        # Compressing it again would only lose more.
        is_kept = sound.format in ("OGG", "MP3") and seconds < 1.5 * length
        is_kept &= size < _MOST_BYTES_A_SECOND * (seconds + 1)
        for start, piece in pieces_of(sound, length):
            digest.update(piece.samples)
            heard = None
            if not piece.is_silent:
                encoded = file.read() if is_kept else encode_sound(piece)
                heard = SoundBag(encoded, *sound_bag(piece, generator, options))
            pieces.append((start, start + piece.seconds, heard))
    if not any(heard for _, _, heard in pieces):
        raise MIMLError("A sound is silent.")
    return _Recording(pieces, digest.hexdigest())


def _cut(
    recordings: Contents, annotations: Annotations, request: ReadRequest
) -> tuple[Contents, Annotations]:
    """Make a bag of each piece, with the labels that fall into it."""
    sounds, origins, spans, silent = {}, [], [], []
    for id_, (pieces, _) in recordings.items():
        for start, end, heard in pieces:
            name = f"{id_}@{round(start, 2):g}s" if len(pieces) > 1 else id_
            if heard:
                sounds[name] = heard
                origins.append(id_)
                spans.append((start, end))
            else:
                silent.append(name)
    if silent:
        warn(f"Left out silent stretches: {listed(silent, 6)}.")
    _warn_of_cuts(recordings, annotations, request)
    cut, events = annotations.for_ids(origins), {}
    overlap = _audio_options(request).window / 2
    for row, (name, id_, (start, end)) in enumerate(zip(sounds, origins, spans, strict=True)):
        if id_ in cut.events and cut.labelled[row]:
            near = [event for event in cut.events[id_] if event.start <= end and event.end >= start]
            [cut.matrix[row]] = labels_during([(start, end)], near, cut.names, overlap)
            events[name] = [
                Event(event.start - start, event.end - start, event.label)
                for event in near
                if cut.matrix[row, cut.names.index(event.label)]
            ]
    groups = cut.groups or (origins if [*sounds] != origins else None)
    # Without times for every labelled bag, some instances would pass for having no label.
    if len(events) < cut.labelled.sum():
        events = {}
    return sounds, replace(cut, ids=[*sounds], groups=groups, events=events)


def _warn_of_cuts(recordings: Contents, annotations: Annotations, request: ReadRequest) -> None:
    labels, events = annotations.by_id(), annotations.events
    if long := [id_ for id_ in recordings if len(recordings[id_].pieces) > 1]:
        seconds = _audio_options(request).bag_seconds
        notice = f"Cut into bags of {seconds:g} s, one group a recording: {listed(long, 4)}."
        if any(map(labels.get, without(long, events))):
            notice += (
                " Each bag gets all its recording's labels, though it may not hold them. Give the "
                f"labels times, or omit {option_name('bag_seconds')}."
            )
        warn(notice)
        if len(recordings) == 1 and not request.like:
            warn(
                "With one recording, every fold is tested on moments beside those that it learned "
                "from, so results will be better than on new recordings."
            )
    if late := [
        id_
        for id_, (pieces, _) in recordings.items()
        if any(event.start > pieces[-1][1] for event in events.get(id_, ()))
    ]:
        warn(f"Left out labels that start after the end of {listed(late, 4)}.")


SOUNDS = BagFormat(
    (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff"),
    "sound",
    _read,
    SOUND_GENERATORS,
    "cepstra",
    prepare=_prepare,
    cut=_cut,
    identity=lambda recording: recording.digest,
)
