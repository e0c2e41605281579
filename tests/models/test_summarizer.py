import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

from miml_core import (
    BagSummarizer,
    Dataset,
    MIMLError,
    MIMLkNN,
    bag_distances,
    compare,
    instance_scores,
    predict,
    read_dataset,
    scale_bags,
    sweep,
    write_dataset,
)
from miml_core.cli import main
from miml_core.evaluation import Experiment
from miml_core.explain import SideBySide
from tests.brute_force import awkward_bags, learnable


def padded(count=60):
    """Each bag's few telling instances are shuffled among forty dull ones."""
    data, random = learnable(count), np.random.default_rng(1)
    bags = [
        random.permutation(np.vstack([bag, random.normal(0, 0.3, (40, 5))])) for bag in data.bags
    ]
    return Dataset(bags, data.labels)


@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 12), st.booleans())
def test_a_summary_is_a_few_of_the_bags_own_instances(seed, size, most, has_twins):
    bag = np.random.default_rng(seed).normal(size=(size, 3))
    bag = bag.round() // 2 if has_twins else bag
    summarizer = BagSummarizer(most).fit([bag])
    kept = summarizer.kept(bag)
    assert 1 <= len(kept) <= most and (np.diff(kept) > 0).all()
    assert len(kept) == min(size, most) or has_twins
    expected = bag.mean(axis=0, keepdims=True) if most == 1 else bag[kept]
    np.testing.assert_array_equal(summarizer.transform([bag])[0], expected)


@given(st.integers(0, 10**6), st.integers(2, 12), st.integers(1, 6))
def test_rounding_does_not_choose_between_equally_typical_instances(seed, size, most):
    bag = np.random.default_rng(seed).normal(size=(size, 15))
    kept = BagSummarizer(most).kept
    assert kept(bag).tolist() == kept(bag[:, ::-1]).tolist() == kept(bag * 3 + 1).tolist()
    assert BagSummarizer(1).kept(bag[:2]).tolist() == [0]


def test_a_rare_kind_of_instance_is_kept():
    data = padded()
    for bag, own in zip(BagSummarizer(5).fit_transform(data.bags), data.labels, strict=True):
        assert (bag[:, :3].max(axis=0) > 2).tolist() == own.tolist()


def test_the_setting_is_the_estimator_on_scaled_bags(tmp_path, capsys):
    data = padded()
    short = Dataset(
        BagSummarizer(4, 3).fit_transform(scale_bags(data.bags, "standard")), data.labels
    )
    expected = compare(short, ["miml-knn"], folds=3, r=5, c=8, scaling="none")["coverage"]
    settings = {"folds": 3, "summarize": 4, "dimensions": 3}
    assert compare(data, ["miml-knn"], r=5, c=8, **settings)["coverage"].equals(expected)
    assert sweep(data, [5], [8], **settings)["coverage"].equals(expected)
    [file] = write_dataset(data, tmp_path / "large.miml")
    assert (
        main(["compare", str(file), "--folds", "3", "--summarize", "4", "--dimensions", "3"]) == 0
    )
    assert "at most 4 instances per bag, at most 3 dimensions" in capsys.readouterr().out
    with pytest.raises(MIMLError, match="summarize must be"):
        compare(data, summarize=-1)


def test_a_saved_choice_keeps_its_summary(tmp_path):
    data, new = padded(), padded(70).bags[60:]
    [file] = write_dataset(data, tmp_path / "large.miml")
    options = ["--algorithm", "miml-knn", "--summarize", "4", "--save", str(tmp_path / "m.miml")]
    assert main(["predict", str(file), *options]) == 0
    saved = predict(read_dataset(tmp_path / "m.miml"), new)
    assert saved.equals(predict(data, new, algorithm="miml-knn", summarize=4))
    assert not saved.equals(predict(data, new, algorithm="miml-knn"))


@pytest.mark.parametrize("dimensions", [0, 3])
def test_explanations_point_at_the_sets_own_instances(dimensions):
    data = padded()
    view = SideBySide(Experiment(data, summarize=4, dimensions=dimensions), 0)
    bag = int(view.test[0])
    for name, side in view.sides.items():
        other, distance = view.references(name, bag)[0]
        matching, first, second = (
            view.sides[name].matching((bag, other)),
            *side.instances.mapped([bag, other]),
        )
        assert matching.distance == pytest.approx(distance) and len(first) == len(data.bags[bag])
        assert max(one.first for one in matching.matches) > 3
        for one in matching.matches:
            assert np.linalg.norm(first[one.first] - second[one.second]) == pytest.approx(
                one.distance
            )
    model = make_pipeline(BagSummarizer(4), MIMLkNN()).fit(data.bags, data.labels)
    assert instance_scores(model, data.bags[0]).shape == (len(data.bags[0]), 3)


def test_a_summary_of_one_is_the_pooled_vector():
    bags = awkward_bags("ragged")
    pooled = BagSummarizer(1).fit_transform(bags)
    np.testing.assert_allclose(bag_distances(pooled), bag_distances(bags, kind="mean"))
