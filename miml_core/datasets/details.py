"""Details: what is known of a bag besides its features and labels, such as its site or date."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from miml_core._runtime.errors import MIMLError

if TYPE_CHECKING:
    import pandas as pd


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
