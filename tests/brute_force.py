"""The definitions, read as literally as possible, and awkward bags to try them on."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from miml_core import Dataset

KINDS = ("average", "maximal", "minimal", "minmax", "chamfer")
ALL_KINDS = (*KINDS, "maxsim", "mean", "cosine")
CASES = ("ragged", "single", "duplicates", "offset", "lattice")


def cosine(x, y):
    lengths = math.hypot(*x), math.hypot(*y)
    if 0 in lengths:
        return float(lengths[0] == lengths[1])
    return math.fsum(a * b for a, b in zip(x, y, strict=True)) / math.prod(lengths)


def distance(u, v, kind):
    if kind == "maxsim":
        return math.fsum(1 - max(cosine(x, y) for y in v) for x in u) / len(u)
    if kind in ("mean", "cosine"):
        x, y = (
            [math.fsum(column) / len(bag) for column in zip(*bag, strict=True)] for bag in (u, v)
        )
        return math.dist(x, y) if kind == "mean" else 1 - cosine(x, y)
    gaps = [[math.dist(x, y) for y in v] for x in u]
    forward = [min(row) for row in gaps]
    backward = [min(column) for column in zip(*gaps, strict=True)]
    return {
        "average": math.fsum(forward + backward) / (len(u) + len(v)),
        "chamfer": (math.fsum(forward) / len(u) + math.fsum(backward) / len(v)) / 2,
        "maximal": max(forward + backward),
        "minimal": min(forward),
        "minmax": min(max(row) for row in gaps),
    }[kind]


def distances(a, b, kind):
    a, b = (tuple(tuple(map(tuple, np.asarray(bag).tolist())) for bag in bags) for bags in (a, b))
    return np.array(_remembered(a, b, kind))


@lru_cache(maxsize=100)
def _remembered(a, b, kind):
    return [[distance(u, v, kind) for v in b] for u in a]


def neighbors(train, queries, r, c, kind):
    """(references, citers) for each query; with None, for each training bag left out."""
    among = distances(train, train, kind).round(10)
    everyone = range(len(train))
    nearest = [
        sorted((j for j in everyone if j != i), key=lambda j: (among[i, j], j)) for i in everyone
    ]
    if queries is None:
        return [(nearest[i][:r], [j for j in everyone if i in nearest[j][:c]]) for i in everyone]
    outward, inward = (
        distances(queries, train, kind).round(10),
        distances(train, queries, kind).round(10),
    )
    return [
        (
            sorted(everyone, key=lambda j: (outward[q, j], j))[:r],
            [j for j in everyone if c and inward[j, q] < among[j, nearest[j][c - 1]]],
        )
        for q in range(len(queries))
    ]


def miml_knn(train, labels, queries, r, c, kind, twice=False):
    def counts(found):
        pools = (refs + citers if twice else list({*refs, *citers}) for refs, citers in found)
        return np.array([labels[pool].sum(axis=0) for pool in pools], float)

    known = counts(neighbors(train, None, r, c, kind))
    weights = np.linalg.pinv(known) @ np.where(labels, 1.0, -1.0)
    return counts(neighbors(train, queries, r, c, kind)) @ weights


def citation_knn(train, labels, queries, r, c, kind):
    found = neighbors(train, queries, r, c, kind)
    return np.array([labels[refs + citers].mean(axis=0) - 0.5 for refs, citers in found])


def awkward_bags(case, count=40, seed=0):
    random = np.random.default_rng(seed)
    sizes = np.ones(count, int) if case == "single" else random.integers(1, 8, count)
    bags = [random.normal(size=(size, 3)) for size in sizes]
    if case == "duplicates":
        return [bags[index].copy() for index in random.integers(count // 3, size=count)]
    if case == "lattice":
        return [bag.round() for bag in bags]
    return [bag + 1e8 for bag in bags] if case == "offset" else bags


def some_labels(count, n_labels=4, seed=0):
    return np.random.default_rng(seed).random((count, n_labels)) < 0.4


def learnable(count=90, n_labels=3, seed=0):
    """A label puts an instance far along its own feature; the last two features are loud noise."""
    random = np.random.default_rng(seed)
    bags, labels = [], np.zeros((count, n_labels), bool)
    for row in labels:
        own = random.choice(n_labels, random.integers(1, 3), replace=False)
        row[own] = True
        bag = random.normal(size=(len(own) + 1, n_labels + 2)) * ([0.5] * n_labels + [2, 2])
        bag[np.arange(len(own)), own] += 4
        bags.append(bag)
    return Dataset(bags, labels)


def partly_labelled(data, count):
    known = np.arange(len(data)) < count
    return replace(data, labels=data.labels & known[:, None], labelled=known, instance_labels=None)
