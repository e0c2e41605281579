import numpy as np
import pytest

from miml_core import Dataset, MIMLError


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (np.nan, r"missing \(nan\)\. Fill it in"),
        (-np.inf, r"infinite\. Put a finite number"),
        (1e200, r"1e\+200, which is too large: past ±1e\+100.*rescale that feature"),
    ],
)
def test_each_unusable_value_gets_its_own_advice(value, words):
    bags = [np.zeros((30_000, 2)) for _ in range(5)]
    bags[3][7, 1] = value
    with pytest.raises(MIMLError, match=f"^Bag '4', instance 8, feature 2 is {words}"):
        Dataset(bags, np.ones((5, 1)))
