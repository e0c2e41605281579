"""One query among the landscape's bags, as both neighbor classifiers see it."""

from dataclasses import dataclass

import numpy as np

from miml_core.datasets.bags import Floats
from miml_core.datasets.dataset import Dataset
from miml_core.datasets.toy import landscape
from miml_core.explain.prediction import Explanation, explain_prediction
from miml_core.models.classifiers.citation_knn import CitationKNN
from miml_core.models.classifiers.miml_knn import MIMLkNN

ROLES = ("Reference only", "Reference and citer", "Citer only")


@dataclass(frozen=True)
class Neighborhood:
    """A query's neighbors, as Citation-kNN's `vote` and MIML-kNN's `weighed` counts see them.

    Bags go by their index in `training`.
    """

    training: Dataset
    vote: Explanation
    weighed: Explanation

    @classmethod
    def of(cls, query: Floats, left_out: int, r: int, c: int, kind: str) -> "Neighborhood":
        """Find the neighbors of a query that stands in for the landscape's bag `left_out`."""
        training = landscape().subset(np.delete(np.arange(len(landscape())), left_out))
        models = (
            model(r, c, kind).fit(training.bags, training.labels)
            for model in (CitationKNN, MIMLkNN)
        )
        return cls(training, *(explain_prediction(model, query) for model in models))

    @property
    def nearest(self) -> int:
        return int(self.vote.neighbors["bag"][0])

    @property
    def roles(self) -> dict[str, list[int]]:
        """The neighbors that play each of the three `ROLES`."""
        neighbors = self.vote.neighbors
        refers, cites = neighbors["reference_rank"].notna(), neighbors["citer_rank"].notna()
        parts = refers & ~cites, refers & cites, cites & ~refers
        return {
            role: neighbors["bag"][part].tolist() for role, part in zip(ROLES, parts, strict=True)
        }
