"""Making a fold's training bags fewer, or their labels worse. Its test bags never change."""

from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from miml_core._runtime.errors import MIMLError, require_count
from miml_core.datasets.splitting import group_numbers
from miml_core.evaluation.protocol.folds import Split


def handicapped(
    split: Split, groups: ArrayLike | None, size: int | None, noise: float, seed: tuple[int, int]
) -> Split:
    """Keep at most `size` training bags, and give a share `noise` of them another one's labels.

    With one seed, a smaller size keeps a part of what a larger one does, and less noise strikes a
    part of the bags that more noise does.
    """
    if size is not None:
        require_count("training_size", size, 2)
    if not (isinstance(noise, Real) and 0 <= noise <= 1):
        raise MIMLError(f"label_noise must be a share from 0 to 1, not {noise!r}.")
    random = np.random.default_rng(seed)
    units = group_numbers(split.train if groups is None else np.asarray(groups)[split.train])
    turns = random.permutation(units.max() + 1)[units]
    # Whole groups, but for the last one, which is cut so that the size is exact.
    train = np.sort(split.train[np.argsort(turns, kind="stable")[:size]])
    order = random.permutation(len(train))
    struck, labelled_as = round(noise * len(train)), train.copy()
    labelled_as[order[:struck]] = train[np.roll(order, -1)[:struck]]
    return replace(split, train=train, labelled_as=labelled_as if struck else None)
