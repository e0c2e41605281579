"""Distances and metric learners as users write them."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator

from miml_core import BagDistance


def between_means(first, second):
    """The <b>gap</b> between the means."""
    return np.linalg.norm(first.mean(axis=0) - second.mean(axis=0))


def broken(first, second):
    return 1 / (len(first) - len(second))


class EarthMovers(BagDistance):
    symmetric = True

    def pair_weights(self, first, second):
        parts = np.lcm(len(first), len(second))
        rows, columns = np.arange(parts) % len(first), np.arange(parts) % len(second)
        moved = linear_sum_assignment(cdist(first, second)[np.ix_(rows, columns)])[1]
        plan = np.zeros((len(first), len(second)))
        np.add.at(plan, (rows, columns[moved]), 1 / parts)
        return plan

    def __call__(self, first, second):
        return (self.pair_weights(first, second) * cdist(first, second)).sum()


class Stretch(BaseEstimator):
    def __init__(self, factor=3.0):
        self.factor = factor

    def fit(self, bags, labels):
        self.n_bags_ = len(bags)
        return self

    def transform(self, bags):
        return [bag * np.r_[self.factor, np.ones(bag.shape[1] - 1)] for bag in bags]


class Pool(Stretch):
    def transform(self, bags):
        return [bag.mean(axis=0, keepdims=True) for bag in bags]


class Failing(Stretch):
    def fit(self, bags, labels):
        raise KeyError("oops")
