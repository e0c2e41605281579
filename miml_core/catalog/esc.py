"""ESC-10's clips, and the soundscapes that are mixed from them."""

import re
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from miml_core._runtime.parallel import in_threads
from miml_core.catalog.addresses import ESC_CLIPS
from miml_core.catalog.derived_sets import derived
from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.events import Event, labels_during
from miml_core.media.bagging import generated
from miml_core.media.sounds.decoding import Sound, encode_sound, open_sound

_CREDIT = re.compile(
    r"\[(\S+)\.ogg\]:\s+clip derived from .* by (.+?) \[([^]]+)\]\s*$", re.MULTILINE
)
_MIXTURES = 600
_SECONDS = 10
_RATE = 22_050
_LOUDEST = 0.1
_LEVELS_DB = 12
_BLOCKS_PER_SECOND = 2
_AUDIBLE_DB = 30


def load_clips() -> Dataset:
    """Load ESC-10. Its windows are computed at the first use."""
    members = ESC_CLIPS.read()
    readme = members.pop("README.txt").decode(errors="replace")
    clips = {PurePosixPath(path): members[path] for path in sorted(members)}
    # Kept without its sounds, which the archive has already.
    data = derived("esc-10-windows", lambda: replace(_clips(clips, readme), sounds=None))
    return replace(data, sounds=tuple(clips.values()))


def _clips(clips: dict[PurePosixPath, bytes], readme: str) -> Dataset:
    """Make the set. A clip is called fold-recording-take, in a folder like "001 - Dog bark"."""
    kinds = [path.parent.name.partition(" - ")[2].lower() for path in clips]
    names = list(dict.fromkeys(kinds))
    ids = [path.stem for path in clips]
    credits = _CREDIT.findall(readme)
    return Dataset(
        labels=np.equal.outer(kinds, names),
        label_names=names,
        bag_ids=ids,
        folds=np.array([int(clip_id[0]) - 1 for clip_id in ids]),
        groups=[clip_id.split("-")[1] for clip_id in ids],
        bag_credits={
            clip_id: f"{recordist} (freesound.org/s/{clip_id.split('-')[1]}, {terms})"
            for clip_id, recordist, terms in credits
        },
        details={"recordist": {clip_id: recordist for clip_id, recordist, _ in credits}},
        **generated(list(clips.values()), "cepstra"),
    )


def load_soundscapes() -> Dataset:
    """Load the soundscapes, which are mixed at the first use."""
    return derived("soundscapes-mixed", lambda: _soundscapes(load_clips()))


def _soundscapes(clips: Dataset) -> Dataset:
    folds, names = np.arange(_MIXTURES) % 5, clips.label_names
    works = [partial(_mixture, clips, fold, seed) for seed, fold in enumerate(folds.tolist())]
    sounds, events, credits = zip(*in_threads(works, "Mixing the soundscapes"), strict=True)
    fields = generated(sounds, "cepstra")
    return Dataset(
        labels=np.array([np.isin(names, [event.label for event in heard]) for heard in events]),
        label_names=names,
        folds=folds,
        instance_labels=[
            labels_during(windows, heard, names)
            for windows, heard in zip(fields["windows"], events, strict=True)
        ],
        bag_credits={str(number): credit for number, credit in enumerate(credits, 1)},
        **fields,
    )


def _mixture(clips: Dataset, fold: int, seed: int) -> tuple[bytes, list[Event], str]:
    """Mix one to three clips of different kinds, all from one fold, with events and credits."""
    random = np.random.default_rng(seed)
    mixed = np.zeros(_SECONDS * _RATE, np.float32)
    events, credits = [], []
    for label in random.choice(clips.n_labels, random.integers(1, 4), replace=False).tolist():
        clip = random.choice(np.flatnonzero(clips.labels[:, label] & (clips.folds == fold)))
        samples = open_sound((clips.sounds or ())[clip]).at_rate(_RATE).samples
        levels, start = _levels(samples), random.integers(len(mixed) - len(samples))
        gain = _LOUDEST / levels.max() * 10 ** (-random.uniform(0, _LEVELS_DB) / 20)
        mixed[start : start + len(samples)] += gain * samples
        # Many clips are mostly silence, which has no label.
        is_audible = levels > levels.max() * 10 ** (-_AUDIBLE_DB / 20)
        edges = np.flatnonzero(np.diff(is_audible, prepend=False, append=False))
        for begin, end in (start / _RATE + edges / _BLOCKS_PER_SECOND).reshape(-1, 2).tolist():
            events.append(Event(begin, end, clips.label_names[label]))
        credits.append(clips.bag_credits[clips.bag_ids[clip]])
    return encode_sound(Sound(mixed / max(1, abs(mixed).max()), _RATE)), events, "; ".join(credits)


def _levels(samples: Floats) -> Floats:
    """Return the root mean square of each block."""
    size = _RATE // _BLOCKS_PER_SECOND
    return np.sqrt(np.add.reduceat(samples**2, range(0, len(samples), size)) / size)
