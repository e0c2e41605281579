"""Every width of a build against brute force. The arguments are its path and the widths."""

import sys

import numpy as np

from miml_core.neighbors.distances import bag_distances, compiled
from tests import brute_force


def check(path, widths):
    for width in widths:
        kernel = compiled.Kernel(path, width)
        compiled.in_use = lambda kernel=kernel: kernel
        for case in brute_force.CASES:
            # One more than the widest group of bags, and beside them a large one.
            bags = brute_force.awkward_bags(case, 33, seed=1)
            bags += [np.resize(bag, (5, 3)) + number for number, bag in enumerate(bags)]
            first = [*bags[:8], np.concatenate(bags[:20])]
            for kind in brute_force.KINDS:
                exact = brute_force.distances(first, bags, kind)
                np.testing.assert_allclose(bag_distances(first, bags, kind), exact, rtol=1e-10)


if __name__ == "__main__":
    check(sys.argv[1], map(int, sys.argv[2:]))
    print("checked")
