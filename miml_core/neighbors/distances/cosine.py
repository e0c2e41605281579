"""The cosine distance between two bags' mean instances, as between two pooled embeddings."""

from miml_core.neighbors.distances.mean import Mean


class Cosine(Mean):
    name = "cosine"
    rule = (
        "Each bag is pooled into one vector, the mean of its instances, and the distance is 1 "
        "minus the cosine of the angle between the two. No instances are matched."
    )
    by_angle = True
