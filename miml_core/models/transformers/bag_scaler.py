"""Feature scaling as a step of a pipeline."""

from typing import Annotated

from miml_core.datasets.bags import Bags
from miml_core.datasets.choices import SCALINGS
from miml_core.datasets.scaling import Scaler
from miml_core.models.parameters import OneOf, estimator_fields
from miml_core.models.transformers.base import UnsupervisedTransformer

_SCALING = OneOf("Scaling", "How features are brought to a common scale.", SCALINGS)


@estimator_fields
class BagScaler(UnsupervisedTransformer):
    """Scales features as the training bags were scaled, so that new bags can go through it too.

    Parameters
    ----------
    scaling : {"none", "minmax", "standard", "unit", "cosine"}, default="standard"
        "minmax" and "standard" scale each feature, and "unit" gives each instance length 1.
        "cosine" is "standard" and then "unit".

    Attributes
    ----------
    scaler_ : Scaler
        The `offset` and the `spread` of each feature.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> from miml_core import BagScaler
    >>> BagScaler("minmax").fit([[[0], [10]]]).transform([[[5]]])[0].tolist()
    [[0.5]]
    """

    title = "Scaling"

    scaling: Annotated[str, _SCALING] = "standard"

    def _fit(self, bags: Bags) -> None:
        self.scaler_ = Scaler.fit(bags, self.scaling)

    def _transform(self, bags: Bags) -> Bags:
        return self.scaler_.transform(bags)
