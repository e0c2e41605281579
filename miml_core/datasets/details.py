"""Details: what is known of a bag besides its features and labels, such as its site or date."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.bags import Indices
from miml_core.datasets.splitting import group_numbers

if TYPE_CHECKING:
    import pandas as pd

    from miml_core.datasets.dataset import Dataset

_MOST_UNBINNED, _BINS, _SHARE_READ = 8, 6, 0.9
_DATE_FORMATS = "ISO8601", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y:%m:%d %H:%M:%S"


def as_details(given: object, bag_ids: Sequence[str]) -> "pd.DataFrame":
    """Make a table of text with a row for each bag, in their order. What is unknown is empty.

    An index of text is taken for bag ids. Any other rows must be in the order of the bags.
    """
    import pandas as pd

    try:
        table = pd.DataFrame(given)
    except (TypeError, ValueError) as error:
        raise MIMLError("The details must be a table with a row for each bag.") from error
    if table.columns.empty:
        return pd.DataFrame(index=pd.RangeIndex(len(bag_ids)))
    table = table.rename(columns=str).astype(object)
    if table.index.has_duplicates or table.columns.has_duplicates:
        raise MIMLError("The details have a row or a column twice. Make each one distinct.")
    if table.index.inferred_type == "string":
        if not table.index.isin(bag_ids).any():
            raise MIMLError(
                f"The details are indexed by text that is no bag id: {table.index[0]!r}."
            )
        table = table.reindex(bag_ids)
    if len(table) != len(bag_ids):
        raise MIMLError(f"There are {len(bag_ids)} bags but {len(table)} rows of details.")
    return table.where(table.notna(), "").astype(str).reset_index(drop=True)


def _classes(texts: "pd.Series") -> "pd.Series":
    """Sort a detail's values into classes. Many numbers or dates go into bins of equal size."""
    import pandas as pd

    texts = texts[texts != ""]
    if texts.nunique() > _MOST_UNBINNED:
        dates = (pd.to_datetime(texts, "coerce", utc=True, format=form) for form in _DATE_FORMATS)
        values = max(pd.to_numeric(texts, "coerce"), *dates, key=pd.Series.count)
        if values.count() >= _SHARE_READ * len(texts):
            ranks = values.rank(method="min").dropna().sort_values()
            bins = texts[ranks.index].groupby((ranks - 1) * _BINS // len(ranks))
            lowest, highest = bins.transform("first"), bins.transform("last")
            titles = lowest.where(lowest == highest, lowest + " to " + highest)
            return titles.astype(pd.CategoricalDtype(titles.unique()))
    return texts.astype("category")


def detail_classes(data: "Dataset") -> dict[str, "pd.Series"]:
    """Give each detail as a categorical, with a row for each bag. What is unknown is missing.

    A detail that all bags share, or none do, tells nothing and is left out.
    """
    every = {name: _classes(texts) for name, texts in data.details.items()}
    return {
        name: classes.reindex(data.details.index)
        for name, classes in every.items()
        if 1 < classes.nunique() < len(classes)
    }


def bags_by_detail(data: "Dataset") -> dict[str, Indices]:
    """List the bags of each class of each detail, under titles such as "site: north"."""
    return {
        f"{name}: {value}": bags
        for name, classes in detail_classes(data).items()
        for value, bags in classes.groupby(classes).indices.items()
    }


def detail_groups(data: "Dataset", name: str) -> list[str]:
    """Give each bag a group by one detail. The bags of which it is unknown make one group.

    Where the set has groups that folds must keep whole, the classes that one spans are joined.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    details = detail_classes(data)
    if name not in details:
        offered = ", ".join(details) or "none"
        raise MIMLError(f"{name!r} is no detail to group by. Those of this set: {offered}.")
    titles, numbers = np.unique(details[name].astype(object).fillna("unknown"), return_inverse=True)
    if data.groups and data.presets.split in (None, "grouped"):
        members = coo_array((np.ones(len(data)), (numbers, group_numbers(data.groups))))
        joined = connected_components(members @ members.T)[1]
        titles = titles[np.unique(joined, return_index=True)[1][joined]]
    return list(titles[numbers])
