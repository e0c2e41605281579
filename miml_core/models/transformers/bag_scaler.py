"""Feature scaling as a step of a pipeline."""

from typing import Annotated, Any

from miml_core.datasets.bags import Bags
from miml_core.datasets.choices import SCALINGS
from miml_core.datasets.scaling import Scaler
from miml_core.models.parameters import OneOf
from miml_core.models.transformers.base import BagTransformer

_SCALING = OneOf("Scaling", "How features are brought to a common scale.", SCALINGS)


class BagScaler(BagTransformer):
    """Scales features as the training bags were scaled, so that new bags can go through it too.

    Args:
        scaling: "none", "minmax" or "standard" (per feature), "unit" (per instance), or "cosine",
            which is "standard" and then "unit".

    Example:
        >>> BagScaler("minmax").fit([[[0], [10]]]).transform([[[5]]])[0].tolist()
        [[0.5]]
    """

    title = "Scaling"

    def __init__(self, scaling: Annotated[str, _SCALING] = "standard") -> None:
        self.scaling = scaling

    def _fit(self, bags: Bags, labels: None, **options: Any) -> None:
        self.scaler_ = Scaler.fit(bags, self.scaling)

    def _transform(self, bags: Bags) -> Bags:
        return self.scaler_.transform(bags)
