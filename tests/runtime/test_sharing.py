"""What visitors share: the cache, and the BLAS thread limit."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from miml_core import PooledForest
from miml_core._runtime.cache import Cache, bytes_held
from miml_core._runtime.threads import single_blas_thread
from tests.brute_force import learnable


def test_equal_requests_are_computed_once():
    cache, calls, everyone = Cache(10**6), [], threading.Barrier(8)

    def visit(_):
        everyone.wait()
        return cache.get("key", lambda: calls.append(np.sort(np.arange(10**6))) or object())

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(visit, range(8)))) == 1
    assert len(calls) == 1


def test_a_waiting_visitor_takes_over_abandoned_work():
    cache, started, leave = Cache(10**6), threading.Event(), threading.Event()

    def abandoned():
        started.set()
        leave.wait()
        raise SystemExit

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(cache.get, "key", abandoned)
        started.wait()
        second = pool.submit(cache.get, "key", lambda: "done")
        leave.set()
        assert second.result(10) == "done"
        with pytest.raises(SystemExit):
            first.result()


def test_the_least_recently_used_goes_first():
    cache = Cache(budget_bytes=25_000)
    for key in "abac":
        cache.get(key, lambda: {"nested": [np.zeros(1250)]})
    assert [key in cache for key in "abc"] == [True, False, True]


def test_a_value_past_the_budget_is_kept_alone():
    cache = Cache(budget_bytes=1000)
    for key, size in (("small", 1), ("large", 10**4)):
        cache.get(key, lambda size=size: np.zeros(size))
    assert "large" in cache and "small" not in cache


def test_a_forest_counts_with_its_trees():
    data = learnable(400)
    forest = PooledForest(50).fit(data.bags, np.random.default_rng(0).random((400, 3)) < 0.5)
    assert bytes_held(forest) == pytest.approx(len(pickle.dumps(forest)), rel=0.2)


def test_overlapping_thread_limits_neither_end_early_nor_leak():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before = threads()
        first, second = single_blas_thread(), single_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
