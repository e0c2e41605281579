"""Two bags' matched instances: the drawing, the list of pairs, and one pair close up."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

import numpy as np

from miml_core import media
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import percent, rounded_to_add_up
from miml_core.datasets import Floats
from miml_core.explain import InstanceSpace, Matching, Pair, Side
from miml_core.views.cards import medium_of, overlays
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import id_tag, row
from miml_core.views.names import are_named, tick_text

_MOST_PAIRS, _MOST_FEATURES = 24, 5


def html(
    side: Side,
    bags: tuple[int, int],
    matching: Matching,
    off: Sequence[Sequence[int]],
    arithmetic: str,
    with_map: bool,
) -> str:
    """Draw a match, with the HTML of its `arithmetic` folded away. A map needs the encoder."""
    medium = medium_of(side.experiment.data, side.experiment.workspace)
    every_pair = matching.pairs()
    if not every_pair or side.instances is None:
        cards = row((medium.card(bag) for bag in bags), 4, medium.card_width)
        why = "This distance compares the bags as wholes, and pairs none of their instances"
        if side.instances is None:
            why = "This side's transformer makes other instances than the bags' own"
        note = f"<small>{why}, so no matches are drawn.</small>"
        return f'<div class="stack">{cards}{note}{arithmetic}</div>'
    telling = side.instances.telling_pair(bags, every_pair)
    pairs = list(dict.fromkeys([*every_pair[: _MOST_PAIRS - 1], telling]))
    maps = _maps(side.instances, bags) if with_map else None
    mapped = side.instances.mapped(bags)
    of_pairs = Lights.of_each(range(len(pairs)), pairs.index(telling))
    first, second = (_lights(pairs, end, of_pairs.opening, off[end]) for end in (0, 1))
    legend = "Point at a part to see its match."
    if maps is not None:
        glows = (
            overlays.glow(
                maps[n], np.median(maps), replace(first, handle=None).spot([n], "spot map")
            )
            for n in first.lit_by
        )
        second = replace(second, under="".join(glows))
        legend = (
            "Point at a part: the photo on the right glows where it is like that part. Over each "
            "region, this map adds up exactly to how well the two match."
        )
    reasons = "".join(
        f"<button {of_pairs.spot([number], 'reason')} data-term>{title}</button>"
        for number, title in {
            0: "What keeps them apart",
            of_pairs.opening: "What makes them near",
        }.items()
    )
    drawing = medium.matched(bags, (first, second), pairs, mapped)
    buttons, closeups = "", ""
    for number, pair in enumerate(pairs):
        name = f"{pair.first + 1} {pair.arrow} {pair.second + 1}"
        weight = f"{percent(pair.share)} of the bag distance" if pair.share else "does not count"
        gap = f"{name} <b>{pair.distance:.3g}</b>"
        buttons += f"<button {of_pairs.spot([number], 'pair')}>{gap}</button>"
        closeups += (
            f"<div {of_pairs.spot([number], 'closeup')}><h4>Parts {name}: distance "
            f"{pair.distance:.3g} <small>{weight}</small></h4>{medium.enlarged(bags, pair)}"
            f"{_features(side, bags, pair)}</div>"
        )
    return (
        f'<div class="match"><div class="stack">{drawing}'
        f"<small>{legend}</small><details><summary data-term>The arithmetic</summary>"
        f'<div class="stack"><small>{len(pairs)} of the {len(every_pair):,} pairs with their '
        "distances, from the one that adds most. An arrow says which part chose the other.</small>"
        f'<div class="pairs">{buttons}</div>{arithmetic}</div></details></div>'
        f'<div class="stack"><div class="pairs">{reasons}</div>{closeups}</div></div>'
    )


def _lights(pairs: Sequence[Pair], end: int, opening: int, off: Sequence[int]) -> Lights:
    """Light the first bag (0) or the second (1). An instance points at the pair that it chose."""
    lit_by: dict[int, list[int]] = {instance: [] for instance in off}
    for number, pair in sorted(enumerate(pairs), key=lambda item: item[1].arrow == "←→"[end]):
        lit_by.setdefault((pair.first, pair.second)[end], []).append(number)
    return Lights(
        lit_by, opening, lambda n: "" if n in off else f'data-lights="{lit_by[n][0]}"', off
    )


def _maps(space: InstanceSpace, bags: tuple[int, int]) -> Floats | None:
    """Spread the match over the second photo's patches, if our encoder made it and is at hand."""
    data = space.data
    if (
        data.generator != "dinov2-regions"
        or not data.pictures
        or media.download_notice(data.generator)
    ):
        return None
    picture = data.pictures[bags[1]]
    try:
        terms = space.workspace.cached(key_of("terms", picture), lambda: media.patch_terms(picture))
    except MIMLError:  # The model's files are damaged, and the pair does without them.
        return None
    return space.match_maps(*bags, *terms)


def _features(side: Side, bags: tuple[int, int], pair: Pair) -> str:
    data, (first, second) = side.experiment.data, bags
    if not are_named(data.feature_names):
        return ""
    shares = side.feature_shares(bags, pair)
    if not shares.any():
        return "<small>The two instances are equal.</small>"
    top = np.argsort(-shares, kind="stable")[: min(_MOST_FEATURES, (shares > 1e-9).sum())]
    values = data.bags[first][pair.first], data.bags[second][pair.second]
    cells = [(data.feature_names[f], f"{values[0][f]:.3g}", f"{values[1][f]:.3g}") for f in top]
    parts = shares[top].tolist()
    if (rest := 1 - sum(parts)) > 1e-6:
        cells, parts = (
            [*cells, (f"the other {data.n_features - len(top):,}", "", "")],
            [*parts, rest],
        )
    rows = "".join(
        f'<tr><th title="{escape(name)}">{tick_text(name)}</th><td>{own}</td><td>{other}</td>'
        f'<td class="share" style="--share:{share:.0f}%">{share:.0f}%</td></tr>'
        for (name, own, other), share in zip(
            cells, rounded_to_add_up(100 * np.array(parts), 100, 0), strict=True
        )
    )
    about = "each feature's share of the squared distance"
    if side.transformers:
        about = "each feature's rough share, by how much the learned metric stretches it"
    ids = "".join(f"<th>{id_tag(data.bag_ids[bag])}</th>" for bag in bags)
    return (
        "<details><summary data-term>By feature</summary>"
        f'<table class="features"><tr><th data-term="Feature">What makes the distance</th>{ids}'
        "<th data-term>Share</th></tr>"
        f"{rows}</table><small>The two instances' unscaled values, and {about}.</small></details>"
    )
