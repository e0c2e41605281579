from .distances import as_distance as as_distance
