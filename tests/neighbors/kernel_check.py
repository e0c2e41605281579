"""Every width and precision of a build against brute force. Its argument is the build's path."""

import sys

import numpy as np

from miml_core.neighbors.distances import as_distance, compiled, kernel
from tests import brute_force


def check(path):
    for width in (16, 32, 64):
        compiled.in_use = lambda width=width: compiled.Kernel(path, width)
        for case in brute_force.CASES:
            # One more than the widest group of bags, and beside them the largest bag allowed.
            bags = brute_force.awkward_bags(case, 65)
            bags[7] = np.resize(np.concatenate(bags), (compiled.LARGEST_BAG, 3))
            small = [(bag - bags[0][0]) / 20 for bag in bags]
            for kind in brute_force.KINDS:
                exact = brute_force.distances(bags[:9], bags, kind)
                found = kernel.measure(bags[:9], bags, as_distance(kind), np.float64)
                np.testing.assert_allclose(found, exact, rtol=1e-10)
                gaps = exact / 20 - as_distance(kind).lower_bounds(small[:9], small)
                assert gaps.min() > -1e-6 and gaps.max() < 1e-3


if __name__ == "__main__":
    check(sys.argv[1])
    print("checked")
