"""Step seven: the best cell of a sweep against its honest estimate."""

from statistics import fmean

import streamlit as st

from miml_core._runtime.wording import counted, fixed
from miml_core.teaching import FRESH_BAGS, N_FOLDS, Draw, draw
from miml_core.views.charts import palette
from pages.ui import address, controls, markup
from pages.ui.learn import stage
from pages.ui.learn.stage import readout

_MOST_DRAWS = 20
_FIGURES = {
    "best": ("The best cell", "picked and scored on the same test folds"),
    "nested": ("Nested estimate", "picked inside the training bags of each fold"),
    "fresh": ("The truth", f"the best cell's setting, on {FRESH_BAGS:,} new bags"),
}


def show() -> None:
    st.markdown(
        f"The bags are dealt into {N_FOLDS} **folds**, and each is tested while the others train. "
        f"A "
        "**sweep** does that for many settings. Some score high by luck, so the best cell flatters."
    )
    count = controls.number("toy_draws", 1, 1, _MOST_DRAWS)
    with stage.controls_row():
        n_bags = controls.slider(
            "Bags to learn from", "toy_bags", 30, 20, 200, ["toy_draws"], step=10
        )
        more = {"toy_draws": count + 1}
        controls.button(
            "Draw other bags", address.put, more, icon="casino", disabled=count == _MOST_DRAWS
        )
        stage.start_over("toy_bags", "toy_draws")
    draws = [draw(n_bags, number) for number in range(1, count + 1)]
    rows = (
        (title, fixed(getattr(draws[-1], name)), how) for name, (title, how) in _FIGURES.items()
    )
    beside = readout("These bags", rows, "draw") + _so_far(draws)
    markup.show(
        f'<div class="playground"><div>{_folds()}{_cells(draws[-1])}</div>'
        f'<div class="readout" aria-live="polite">{beside}</div></div>',
        "luck",
    )


def _so_far(draws: list[Draw]) -> str:
    if len(draws) == 1:
        return (
            "<section><p>One draw is luck too. Draw a few more, and watch the means.</p></section>"
        )
    rows = (
        (title, fixed(fmean(getattr(draw, name) for draw in draws)))
        for name, (title, _) in _FIGURES.items()
    )
    return readout(f"The mean of {counted(len(draws), 'draw')}", rows, "means") + (
        "<small>The nested estimate can be too low or too high, and nears the truth only "
        "over many draws. The best cell leans high.</small>"
    )


def _cells(found: Draw) -> str:
    low, high = found.cells.min(axis=None), found.cells.max(axis=None)
    rows = ["<tr><td></td>" + "".join(f"<th>c = {c}</th>" for c in found.cells.columns) + "</tr>"]
    for r, values in found.cells.iterrows():
        cells = (
            _cell(value, (value - low) / (high - low or 1), (r, c) == found.setting)
            for c, value in values.items()
        )
        rows.append(f"<tr><th>r = {r}</th>{''.join(cells)}</tr>")
    return (
        f'<table class="cells">{"".join(rows)}</table><small>MIML-kNN\'s average precision at each '
        "setting, as the mean over the folds. Higher is better, and ★ is the best cell.</small>"
    )


def _cell(value: float, shade: float, is_best: bool) -> str:
    color = palette.translucent(palette.color(0), round(0.55 * shade, 2))
    kind, text = ("best", f"{fixed(value)} ★") if is_best else ("", fixed(value))
    return f'<td class="{kind}" style="background:{color}">{text}</td>'


def _folds() -> str:
    """Each round's training folds, with its test fold among them."""
    rounds = (
        "".join(f'<i class="{"test" if fold == tested else ""}"></i>' for fold in range(N_FOLDS))
        for tested in range(N_FOLDS)
    )
    strips = "".join(f"<span>{strip}</span>" for strip in rounds)
    lead = f"<small>{N_FOLDS} rounds, each with its test fold:</small>"
    return f'<div class="rounds">{lead}{strips}</div>'
