"""Sound files. A long one may be cut into several bags, which form one group."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core.datasets.choices import SOUND_GENERATORS
from miml_core.datasets.events import Event, labels_during
from miml_core.io.facts import Annotations, Facts
from miml_core.io.files import InputFile
from miml_core.io.formats.base import BagFormat, Contents, ReadBag
from miml_core.io.iterables import without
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


Piece = tuple[float, float, SoundBag | None]
"""A part of a sound file: its start, its end and its sound, which a silent piece lacks."""


def _audio_options(request: ReadRequest) -> AudioOptions:
    return AudioOptions.of(
        request.like.generator_options if request.like else request.for_generator
    )


def _prepare(
    files: Mapping[str, InputFile], annotations: Annotations, request: ReadRequest
) -> tuple[Annotations, ReadRequest, ReadBag]:
    """Settle by the headers which band all sounds hold, and which of them stay whole."""
    seconds = {}
    tops = []
    hours = 0.0
    for id_, file in files.items():
        with suppress(MIMLError), file.open() as stream, decoding(stream) as sound:
            check_whole(sound)
            seconds[id_] = sound.frames / sound.samplerate
            tops.append(sound.samplerate / 2)
            hours += hours_of(sound)
        check_hours(hours)
    lowest = min(tops, default=0)
    if not request.like:
        if not request.band and _LOWEST_TOP <= lowest < AudioOptions().band[1]:
            request = replace(request, band=f"0-{lowest:g}")
            warn(f"The band ends at {lowest:g} Hz, which is all that the lowest rate holds.")
        for option, value in (AudioOptions().options | request.for_generator).items():
            offer(option, [*_OFFERED[option], value], value)
    if lowest < 0.95 * min(_audio_options(request).band[1], max(tops, default=0)):
        warn(
            "The rate of some sounds is too low for the top of the band, which sets them apart "
            f"from the others. Set {option_name('band')} to end at {lowest:g}."
        )
    # A table may give the times at which its clips were cut from longer recordings.
    fit = [
        event.start < seconds[id_] and event.end < seconds[id_] + 1
        for id_ in seconds
        for event in annotations[id_].events or ()
    ]
    if fit and np.mean(fit) < _MOSTLY:
        warn("The times do not fit the sounds, so each label is taken for its whole sound.")
        bags = {id_: replace(annotations[id_], events=None) for id_ in annotations.bags}
        annotations = replace(annotations, bags=bags)
    whole = [] if request.bag_seconds else _staying_whole(annotations, seconds, request)
    return annotations, request, partial(_read, whole={files[id_] for id_ in whole})


def _staying_whole(
    annotations: Annotations, seconds: Mapping[str, float], request: ReadRequest
) -> list[str]:
    """List the recordings whose labels have no times, and so may not hold for any piece."""
    untimed = [
        id_
        for id_ in seconds
        if annotations[id_].labels is not None and annotations[id_].events is None
    ]
    long = [id_ for id_ in untimed if seconds[id_] > LONGEST_BAG_SECONDS]
    if long and not request.like:
        offer("bag_seconds", _OFFERED["bag_seconds"])
        raise MIMLError(
            f"{listed(long, 4)} is longer than the {LONGEST_BAG_SECONDS} s that a bag may be, and "
            f"its labels have no times. Give them times, or set {option_name('bag_seconds')} to "
            "have it cut into pieces that all get them."
        )
    return without(untimed, long)


def _read(file: InputFile, request: ReadRequest, whole: Collection[InputFile] = ()) -> list[Piece]:
    options = _audio_options(request)
    pieces = []
    generator = str(request.wanted_generator or SOUNDS.usual_generator)
    with file.open() as stream, decoding(stream) as sound:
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
        is_kept &= file.size < _MOST_BYTES_A_SECOND * (seconds + 1)
        for start, piece in pieces_of(sound, length):
            heard = None
            if not piece.is_silent:
                encoded = file.read() if is_kept else encode_sound(piece)
                heard = SoundBag(encoded, *sound_bag(piece, generator, options))
            pieces.append((start, start + piece.seconds, heard))
    if not any(heard for _, _, heard in pieces):
        raise MIMLError("A sound is silent.")
    return pieces


def _cut(
    recordings: Contents, annotations: Annotations, request: ReadRequest
) -> tuple[Contents, Annotations]:
    """Make a bag of each piece, with the labels that fall into it."""
    options = _audio_options(request)
    sounds = {}
    bags = {}
    silent = []
    long = [id_ for id_ in recordings if recordings[id_][1:]]
    late = []
    for id_, pieces in recordings.items():
        facts = annotations[id_]
        for start, end, heard in pieces:
            name = f"{id_}@{round(start, 2):g}s" if pieces[1:] else id_
            if not heard:
                silent.append(name)
                continue
            sounds[name] = heard
            bags[name] = replace(
                _within(facts, start, end, options.window / 2),
                group=facts.group or (id_ if long else ""),
            )
        if any(event.start > end for event in facts.events or ()):
            late.append(id_)
    if silent:
        warn(f"Left out silent stretches: {listed(silent, 6)}.")
    if late:
        warn(f"Left out labels that start after the end of {listed(late, 4)}.")
    if long:
        warn(
            f"Cut into bags of {options.bag_seconds:g} s, one group a recording: {listed(long, 4)}."
        )
    if any(annotations[id_].labels and not annotations[id_].events for id_ in long):
        warn(
            "Each bag gets all its recording's labels, though it may not hold them. Give the "
            f"labels times, or omit {option_name('bag_seconds')}."
        )
    if long and len(recordings) == 1 and not request.like:
        warn(
            "With one recording, every fold is tested on moments beside those that it learned "
            "from, so results will be better than on new recordings."
        )
    return sounds, replace(annotations, bags=bags)


def _within(facts: Facts, start: float, end: float, overlap: float) -> Facts:
    """Keep the labels that fall into a piece, with their times from its start."""
    if facts.labels is None or facts.events is None:
        return facts
    near = [event for event in facts.events if event.start <= end and event.end >= start]
    names = [*facts.labels]
    labels = frozenset(compress(names, *labels_during([(start, end)], near, names, overlap)))
    events = [Event(on - start, off - start, label) for on, off, label in near if label in labels]
    return replace(facts, labels=labels, events=events)


SOUNDS = BagFormat(
    (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff"),
    "sound",
    _read,
    SOUND_GENERATORS,
    "cepstra",
    prepare=_prepare,
    cut=_cut,
    identity=lambda pieces: key_of([heard[1] for *_, heard in pieces if heard]),
)
