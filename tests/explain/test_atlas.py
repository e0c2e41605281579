import re
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from miml_core import bag_distances
from miml_core.datasets import search_bags
from miml_core.explain import atlas, hubs, mistakes_of
from tests.brute_force import learnable
from tests.explain.test_explain import sides_of
from tests.io.samples import document_table, read


def atlas_of(both):
    return atlas.lay_out(both.sides, both.experiment.workspace, 0)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 99), st.booleans())
def test_no_two_points_share_a_cell(columns, rows, seed, all_equal):
    random = np.random.default_rng(seed)
    points = random.normal(size=(random.integers(columns * rows) + 1, 2)) * (not all_equal)
    cells = atlas.onto_grid(points, columns, rows)
    assert len(np.unique(cells, axis=0)) == len(points)
    assert (cells >= 0).all() and (cells < [columns, rows]).all()


def test_points_that_form_a_grid_keep_it():
    cells = np.random.default_rng(0).permutation(np.indices((7, 5)).reshape(2, -1).T)
    np.testing.assert_array_equal(atlas.onto_grid(3.5 * cells - 9, 7, 5), cells)


def test_outfits_regroup_from_palette_to_garments_and_the_layout_says_what_it_keeps(
    outfits, outfits_sides
):
    both = outfits_sides
    hue = [outfits.feature_names.index(f"{name} mean") for name in ("green-red", "blue-yellow")]
    palettes = np.array([bag[:, hue].mean(axis=0) for bag in outfits.bags])
    found = []
    made = atlas_of(both)
    for (name, cells), note in zip(made.cells.items(), made.notes, strict=True):
        apart = cdist(cells, cells) + np.diag(np.full(1000, np.inf))
        true = bag_distances(both.sides[name].space.bags) + np.diag(np.full(1000, np.inf))
        reach = np.sort(apart)[:, [49]]
        to_nearest = np.take_along_axis(apart, true.argsort()[:, :10], 1)
        kept, by_chance = (int(share) / 100 for share in re.findall(r"(\d+)%", note))
        assert (to_nearest < reach).mean() - 0.005 <= kept <= (to_nearest <= reach).mean() + 0.005
        assert kept > 0.55 and by_chance == 0.05
        a, b = np.nonzero(apart == 1)
        same_labels = (outfits.labels[a] == outfits.labels[b]).all(axis=1).mean()
        found.append((np.linalg.norm(palettes[a] - palettes[b], axis=1).mean(), same_labels))
    (plain_gap, plain_same), (learned_gap, learned_same) = found
    assert plain_gap < learned_gap / 2 and learned_same > 1.5 * plain_same


def test_a_large_set_is_sampled(monkeypatch):
    monkeypatch.setattr(atlas, "MOST_BAGS", 30)
    made = atlas_of(sides_of(learnable(70)))
    assert len(set(made.bags)) == 30 and list(map(len, made.cells.values())) == [30] * 2


def test_hubs_and_mistakes_agree_with_each_bags_own_explanation():
    both = sides_of(learnable(40))
    table, each = hubs(both, "Learned")
    labels, mistakes = both.data.labels, mistakes_of(both, "Learned")
    assert each == 6 and table["citers"].is_monotonic_decreasing
    for hub in table.itertuples():
        citers = both.explain("Learned", hub.bag).neighbors.dropna(subset="citer_rank")["bag"]
        assert hub.citers == len(citers)
        assert hub.agreeing == (labels[citers] & labels[hub.bag]).any(axis=1).sum()
    for bag in range(40):
        assert mistakes[bag] == (both.explain("Learned", bag).predicted != labels[bag]).sum()


def test_search_by_id_label_and_words():
    data = replace(read({"t.csv": document_table()}), label_titles={"sky": "Heavens"})
    sky, sea = (data.labels[:, data.label_names.index(name)] for name in ("sky", "sea"))
    assert search_bags(data, " #d1").tolist() == [1]
    assert search_bags(data, "HEAVENS").tolist() == np.flatnonzero(sky).tolist()
    assert search_bags(data, "sky anchors").tolist() == np.flatnonzero(sky & sea).tolist()
    assert search_bags(data, '"Sky", & ánchors!').tolist() == np.flatnonzero(sky & sea).tolist()
    places = ["Crèche d\u2019Or", "2024-06-05", "2024-05-06", *[""] * (len(data) - 3)]
    data = replace(data, details={"place": places})
    for typed, bag in {"creche": 0, "d'or": 0, "2024/05": 2}.items():
        assert search_bags(data, typed).tolist() == [bag]
    assert not len(search_bags(data, ".*")) and not len(search_bags(data, "heat"))
