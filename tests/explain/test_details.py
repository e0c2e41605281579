"""Details as classes and groups, and what neighbors share of them."""

from dataclasses import replace

import pandas as pd
import pytest

from miml_core import MIMLError
from miml_core.datasets import bags_by_detail, detail_classes, detail_groups
from tests.brute_force import learnable


def test_numbers_and_dates_are_binned_and_useless_details_left_out():
    days = pd.date_range("2023-12-20", periods=60)
    details = {
        "age": [*range(57), "", "", "n/a"],
        "day": days.strftime("%d/%m/%Y"),
        "site": ["north", "south", ""] * 20,
        "file": [f"file{number}.png" for number in range(60)],
        "lab": "ours",
    }
    data = replace(learnable(60), details=details)
    classes, bags = detail_classes(data), bags_by_detail(data)
    assert list(classes) == ["age", "day", "site"] and classes["age"].isna().sum() == 3
    assert bags["age: 0 to 9"].tolist() == list(range(10))
    assert bags["day: 30/12/2023 to 08/01/2024"].tolist() == list(range(10, 20))
    assert bags["site: south"].tolist() == list(range(1, 60, 3))
    assert detail_groups(data, "site")[:3] == ["north", "south", "unknown"]
    # One patient was seen at both sites.
    patients = replace(data, groups=[0, *range(59)])
    assert len(set(detail_groups(patients, "site"))) == 2
    with pytest.raises(MIMLError, match="age, day, site"):
        detail_groups(data, "file")
