"""A Dask cluster of real processes on loopback, and its ways of failing."""

import io
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pandas as pd
import pytest

from miml_core import write_dataset
from miml_core.models import ALGORITHMS, MEASURES
from tests.brute_force import learnable

distributed = pytest.importorskip("distributed", reason="needs the dask extra")
SLOW = """
import os, pathlib, time
from miml_core import LabelPrior

class Slow(LabelPrior):
    def _fit(self, bags, labels):
        with pathlib.Path("fits").open("a") as log:
            print(os.getpid(), file=log)
        time.sleep(1.5)
        super()._fit(bags, labels)
"""


@pytest.fixture
def start(tmp_path):
    write_dataset(learnable(), tmp_path / "set.miml")
    (tmp_path / "mine.py").write_text(SLOW)
    with ExitStack() as stack:

        def process(module, *words, **pipes):
            command = [sys.executable, "-m", module, *words]
            pipes = pipes or {"stderr": subprocess.DEVNULL}
            started = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, **pipes))
            stack.callback(started.kill)
            return started

        yield process


@pytest.fixture
def scheduler(start):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    process = start("distributed.cli.dask_scheduler", "--port", port, *local)
    distributed.Client(address := f"tcp://127.0.0.1:{port}", timeout=60).close()
    return process, address, local


def compare_on(start, address):
    words = "compare", "set.miml", "--algorithms", "mine.py:Slow", "--csv", "--scheduler", address
    return start("miml_core", *words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def complaints(stderr):
    return [
        line for line in stderr.splitlines() if not line.endswith("...") and "note:" not in line
    ]


@pytest.mark.slow
def test_a_cluster_gives_the_same_numbers_and_they_are_stored(miml, file, restart, monkeypatch):
    commands = [
        ("compare", "--algorithms", ",".join([*ALGORITHMS, "miml-knn+metric"])),
        ("sweep", "--r", "2,4", "--c", "0,3", "--nested"),
        ("rank", "--algorithms", "miml-knn,ml-knn", "--seed", 1),
    ]

    def run(command, *flags):
        status, out, err = miml(command, file, *flags, "--folds", 2, "--csv")
        assert status == 0, err
        return pd.read_csv(io.StringIO(out))

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    remote = []
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        for words in commands:
            n_tasks = cluster.scheduler.n_tasks
            remote.append(run(*words, "--scheduler", cluster.scheduler_address))
            assert cluster.scheduler.n_tasks >= n_tasks + 2
    restart()
    for words, rows in zip(commands, remote, strict=True):
        pd.testing.assert_frame_equal(run(*words), rows)  # Even the times, so nothing ran again.
    monkeypatch.setenv("MIML_DATA_DIR", str(file.parent / "empty"))
    restart()
    for words, rows in zip(commands, remote, strict=True):
        pd.testing.assert_frame_equal(run(*words)[[*MEASURES]], rows[[*MEASURES]], check_exact=True)


@pytest.mark.slow
def test_a_cluster_without_workers_says_how_to_start_one(start, scheduler):
    _, address, _ = scheduler
    [line] = complaints(compare_on(start, address).communicate(timeout=100)[1])
    assert line.endswith(f"has no workers. Start one with: dask worker {address}")


@pytest.mark.parametrize(
    ("victim", "words"), [("worker", "lost all its workers"), ("scheduler", "stopped answering")]
)
@pytest.mark.slow
def test_a_killed_cluster_gets_one_line_and_finished_folds_are_kept(
    start, scheduler, tmp_path, victim, words
):
    process, address, local = scheduler
    worker = start("distributed.cli.dask_worker", address, "--nthreads", "1", "--no-nanny", *local)
    with distributed.Client(address) as client:
        client.wait_for_workers(1, 60)
    command, log = compare_on(start, address), tmp_path / "fits"
    for _ in range(1200):
        if command.poll() is not None or (log.exists() and len(log.read_text().split()) >= 4):
            break
        time.sleep(0.1)
    (worker if victim == "worker" else process).kill()
    out, err = command.communicate(timeout=100)
    assert len(complaints(err)) == 1, err
    [line], rows = complaints(err), pd.read_csv(io.StringIO(out))
    assert command.returncode == 1 and words in line
    assert 2 <= len(rows) < 10
    assert set(log.read_text().split()) == {str(worker.pid)}  # its one thread was not bypassed
