"""Twenty visitors on loopback, each moving a slider on Scene every five seconds for two minutes."""

import asyncio
import random
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import Server, serving_from_cold
from benchmarks.report import Figure
from miml_core import load_dataset, sweep
from miml_core.evaluation import best_cell, summarize_sweep

VISITORS, MOVES, PAUSE_SECONDS = 20, 24, 5
_POLL_SECONDS = 0.7
_DISTANCES = ("average", "maximal")
_R_VALUES = (4, 6, 8, 10)
_LOGGED_SERVER = """
import logging, sys
from miml_core.cli import main
log = logging.getLogger("miml_core._runtime.cache")
log.setLevel(logging.DEBUG)
log.addHandler(logging.FileHandler(sys.argv[1]))
main(["app", *sys.argv[2:]])
"""

Request = tuple[str, str, int]
"""The page, the bag distance, and r (on Sweep, the grid's largest)."""


@dataclass
class Tally:
    answered: set[Request] = field(default_factory=set)
    cached_seconds: list[float] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)
    errors: int = 0
    wrong: int = 0


def _expected() -> dict[Request, str]:
    """Text that each request's page must hold, computed here and not by the server."""
    texts = {}
    for distance in _DISTANCES:
        rows = sweep(load_dataset("scene"), distance=distance)
        for r in _R_VALUES:
            best = best_cell(summarize_sweep(rows[rows["r"] <= r]), "average_precision")
            assert best is not None
            cell = f"{best['average_precision']:.3f} at r = {best['r']:.0f}, c = {best['c']:.0f}"
            first_fold = rows.query(f"r == {r} and c == 20 and fold == 1")["average_precision"]
            texts["sweep", distance, r] = f"Best: {cell}."
            texts["neighbors", distance, r] = f"{first_fold.item():.3f} → "
    return texts


async def _rerun(socket: ClientConnection, message: BackMsg) -> list[Any]:
    await socket.send(message.SerializeToString())
    elements: list[Any] = []
    has_timer = False
    while True:
        reply = ForwardMsg.FromString(await socket.recv(decode=False))
        if reply.WhichOneof("type") == "script_finished":
            break
        if reply.WhichOneof("type") == "page_info_changed":  # the address bar follows the page
            message.rerun_script.query_string = reply.page_info_changed.query_string
        has_timer |= reply.WhichOneof("type") == "auto_rerun"
        elements.append(reply.delta.new_element)
    if has_timer:
        await asyncio.sleep(_POLL_SECONDS)  # as a browser would, until the page has drawn all
        return await _rerun(socket, message)
    return elements


async def _visitor(number: int, server: Server, expected: dict[Request, str], tally: Tally) -> None:
    chance = random.Random(number)
    page, distance = ("sweep", "neighbors")[number % 2], _DISTANCES[number // 2 % 2]
    message = BackMsg()
    message.rerun_script.page_name = page
    message.rerun_script.query_string = f"dataset=scene&distance={distance}"
    address = server.url.replace("http", "ws") + "/_stcore/stream"
    await asyncio.sleep(chance.uniform(0, PAUSE_SECONDS))
    async with connect(address, max_size=None, proxy=None) as socket:
        sliders = {one.slider.label: one.slider.id for one in await _rerun(socket, message)}
        slider = message.rerun_script.widget_states.widgets.add(id=sliders["References r"])
        r, start = 10, perf_counter() + chance.uniform(0, PAUSE_SECONDS)
        for move in range(MOVES):
            await asyncio.sleep(start + move * PAUSE_SECONDS - perf_counter())
            r = chance.choice([other for other in _R_VALUES if other != r])
            slider.double_array_value.data[:] = [2, r] if page == "sweep" else [r]
            request = page, distance, r
            was_cached, asked = request in tally.answered, perf_counter()
            elements = await _rerun(socket, message)
            if was_cached:
                tally.cached_seconds.append(perf_counter() - asked)
            tally.answered.add(request)
            tally.errors += any(
                one.WhichOneof("type") in ("exception", "alert") for one in elements
            )
            shown = "\n".join(one.markdown.body + one.metric.body for one in elements)
            tally.wrong += expected[request] not in shown
            tally.memory.append(psutil.Process(server.process.pid).memory_info().rss / 2**30)


async def _lesson(server: Server, expected: dict[Request, str]) -> Tally:
    tally = Tally()
    visitors = asyncio.gather(*(_visitor(n, server, expected, tally) for n in range(VISITORS)))
    await asyncio.wait_for(visitors, 3 * MOVES * PAUSE_SECONDS)
    return tally


def classroom() -> Iterator[Figure]:
    expected = _expected()
    with TemporaryDirectory() as folder:
        log = Path(folder) / "computed.log"
        with serving_from_cold([sys.executable, "-c", _LOGGED_SERVER, str(log)]) as server:
            tally = asyncio.run(_lesson(server, expected))
        computed = Counter(log.read_text().splitlines())
    half = len(tally.memory) // 2
    growth = max(tally.memory[half:]) - max(tally.memory[:half])
    yield Figure(f"{VISITORS} visitors: interactions", len(tally.memory))
    yield Figure("Interactions with an error", tally.errors, at_most=0)
    yield Figure("Interactions with another's result", tally.wrong, at_most=0)
    yield Figure(
        f"Computations repeated, of {len(computed)}", computed.total() - len(computed), at_most=0
    )
    yield Figure(
        "Cached interactions, 95th percentile",
        quantiles(tally.cached_seconds, n=20)[-1],
        "s",
        at_most=1.5,
    )
    yield Figure("Server memory, peak", max(tally.memory), "GB", at_most=2)
    yield Figure("Server memory, growth in the second minute", growth, "GB", at_most=0.1)
