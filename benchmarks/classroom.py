"""A full room: sixty visitors on loopback each ask for a sweep that nobody has had before."""

import asyncio
from collections.abc import Iterator, Sequence
from statistics import median
from time import perf_counter
from typing import NamedTuple

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.harness import Server, serving_from_cold
from benchmarks.report import Figure
from miml_core import load_dataset, sweep
from miml_core.evaluation import summarize_sweep

_BAGS, _FOLDS, _ALONE = 400, 3, 5
_SECONDS_BETWEEN_ARRIVALS = 0.1


class _Answer(NamedTuple):
    """What a visitor's finished page says, and when it was asked for and finished."""

    text: str
    asked: float
    finished: float


async def _visit(server: Server, seed: int, delay: float) -> _Answer:
    """Open Sweep as a browser does, and follow the page's timer while it has one."""
    await asyncio.sleep(delay)
    message, asked = BackMsg(), perf_counter()
    rerun = message.rerun_script
    rerun.page_name = "sweep"
    rerun.query_string = f"dataset=outfits&sample={_BAGS}&folds={_FOLDS}&seed={seed}"
    address = server.url.replace("http", "ws") + "/_stcore/stream"
    async with connect(address, max_size=None, proxy=None, open_timeout=None) as socket:
        await socket.send(message.SerializeToString())
        text, timer = "", None
        while True:
            reply = ForwardMsg.FromString(await socket.recv(decode=False))
            kind = reply.WhichOneof("type")
            if kind == "navigation":  # A run of the whole page begins.
                text, timer = "", None
                rerun.page_script_hash = reply.navigation.page_script_hash
            elif kind == "auto_rerun":
                timer = reply.auto_rerun
            elif kind == "delta":
                text += reply.delta.new_element.markdown.body
            elif kind == "script_finished":
                if reply.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    continue
                if timer is None:
                    return _Answer(text, asked, perf_counter())
                await asyncio.sleep(timer.interval)
                rerun.fragment_id, rerun.is_auto_rerun = timer.fragment_id, True
                await socket.send(message.SerializeToString())


def _room(server: Server, seeds: Sequence[int]) -> tuple[list[_Answer], float]:
    """Give the visitors' answers, and the server's processor time for each."""

    async def visit_all() -> list[_Answer]:
        visits = (
            _visit(server, seed, place * _SECONDS_BETWEEN_ARRIVALS)
            for place, seed in enumerate(seeds)
        )
        return await asyncio.gather(*visits)

    before = server.processor_seconds()
    answers = asyncio.run(visit_all())
    return answers, (server.processor_seconds() - before) / len(seeds)


def _best_precision(seed: int) -> str:
    rows = sweep(load_dataset("outfits").sample(_BAGS, seed), folds=_FOLDS, seed=seed)
    return f"{summarize_sweep(rows)['average_precision'].max():.3f}"


def classroom(visitors: int = 60) -> Iterator[Figure]:
    with serving_from_cold() as server:
        _room(server, [visitors])  # The first visit pays for the imports.
        alone = median(_room(server, [visitors + 1 + turn])[1] for turn in range(_ALONE))
        answers, together = _room(server, range(visitors))
        memory = server.memory() / 2**30
    what = f"{visitors} visitors, a new sweep each"
    yield Figure(
        f"{what}: processor time for an answer, over one alone", together / alone, "×", at_most=1.3
    )
    # If each answer took what it takes alone, in turn, the middle visitor would wait for half.
    wait = median(answer.finished - answer.asked for answer in answers)
    yield Figure(
        f"{what}: the median wait, over half of all answers", 2 * wait / (visitors * alone), "×"
    )
    order = sorted(range(visitors), key=lambda visitor: answers[visitor].finished)
    late = max(place - visitor for place, visitor in enumerate(order))
    yield Figure(f"{what}: the most places by which an answer came late", late)
    yield Figure(f"{what}: the server's memory", memory, "GB")
    wrong = sum(_best_precision(seed) not in answers[seed].text for seed in range(0, visitors, 6))
    yield Figure(f"{what}: wrong answers, of every sixth", wrong, at_most=0)
