import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miml_core import MIMLMetricLearner, bag_distances
from miml_core.datasets import landscape
from miml_core.teaching import (
    FIRST_ORDER,
    LANDSCAPE_CORNERS,
    TRUE_LABELS,
    Neighborhood,
    contest,
    draw,
    parse_points,
    shifted,
    worked_measures,
    written,
)
from tests.brute_force import neighbors

places = st.lists(st.tuples(st.floats(0, 13), st.floats(0, 7)), min_size=1, max_size=5).map(
    np.array
)


@given(places, st.integers(1, 8), st.integers(0, 8), st.sampled_from(["average", "maximal"]))
@pytest.mark.slow
def test_the_querys_roles_are_those_of_brute_force(query, r, c, kind):
    found = Neighborhood.of(query, 0, r, c, kind)
    [(references, citers)] = neighbors(list(landscape().bags[1:]), [query], r, c, kind)
    only, both, citing = map(set, found.roles.values())
    assert (only | both, both | citing) == (set(references), set(citers))


@given(places, st.tuples(st.floats(-50, 50), st.floats(-50, 50)))
def test_a_moved_bag_keeps_its_shape_and_survives_the_address(points, step):
    moved = shifted(points, np.array(step), LANDSCAPE_CORNERS)
    np.testing.assert_allclose(moved - moved[0], points - points[0], atol=1e-9)
    np.testing.assert_allclose(parse_points(written(moved), LANDSCAPE_CORNERS), moved, atol=0.0051)


@pytest.mark.parametrize("text", ["", "1", "1,2_3", "nan,1", "1,2,3", "_".join(["1,1"] * 8)])
def test_anything_else_is_no_bag(text):
    with pytest.raises(ValueError):
        parse_points(text, LANDSCAPE_CORNERS)


@given(st.permutations(FIRST_ORDER), st.integers(0, 6))
def test_each_reckoning_gives_its_measure(order, predicted):
    found = worked_measures(order, predicted)
    numbers = {
        name: [int(w) for w in how.split() if w.isdigit()] for name, (_, how) in found.items()
    }
    false, missed, count = numbers["hamming_loss"]
    reckoned = {
        "hamming_loss": (false + missed) / count,
        "one_error": float(order[0] not in TRUE_LABELS),
        "coverage": numbers["coverage"][0],
        "ranking_loss": np.divide(*numbers["ranking_loss"]),
        "average_precision": eval(found["average_precision"][1].partition(":")[0]),
    }
    assert {name: value for name, (value, _) in found.items()} == pytest.approx(reckoned)


def test_the_learners_map_as_drawn_has_the_learners_distances():
    found = contest(3.0)
    learner = MIMLMetricLearner("all").fit(found.training.bags, found.training.labels)
    own = bag_distances(learner.transform(found.test.bags))
    drawn = bag_distances([bag @ found.learned[-1] for bag in found.test.bags])
    np.testing.assert_allclose(drawn / drawn.mean(), own / own.mean(), atol=1e-9)
    assert found.score(found.learned[-1]) > found.score(np.eye(2)) + 0.05


@pytest.mark.slow
def test_on_average_the_best_cell_flatters_and_the_nested_estimate_is_nearer():
    draws = [draw(30, number) for number in range(1, 9)]
    assert all(one.best == one.cells.loc[one.setting] == one.cells.max(axis=None) for one in draws)
    best, nested, fresh = np.mean([(one.best, one.nested, one.fresh) for one in draws], axis=0)
    assert best - fresh > 0.03 > abs(nested - fresh)
