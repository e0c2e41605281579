"""A table to fill in."""

import pandas as pd

from miml_core.datasets.choices import TEXT_GENERATORS
from miml_core.datasets.dataset import Dataset
from miml_core.io.writing.table import feature_heading

_SURVEY = [
    ("plot 1", 12.5, 0.8, "oak; ash"),
    ("plot 1", 7.1, 0.4, "oak; ash"),
    ("plot 2", 9.6, 0.5, "elm"),
    ("plot 3", 11.8, 0.9, "NA"),
]


def template(like: Dataset | None = None) -> pd.DataFrame | None:
    """Make a table for a new set, or for new bags like a set's. Pictures and sounds have none."""
    if like is None:
        return pd.DataFrame(_SURVEY, columns=["bag", "height", "girth", "labels"])
    if like.generator in TEXT_GENERATORS:
        return pd.DataFrame({"id": ["new 1"], "text": ["The whole text of a document goes here."]})
    if like.generator is not None:
        return None
    table = pd.DataFrame(like.bags[0][:3], columns=list(map(feature_heading, like.feature_names)))
    table.insert(0, "bag", "new 1")
    return table
