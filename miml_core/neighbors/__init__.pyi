from .distances import as_distance as as_distance
from .distances.matched import MatchedInstances as MatchedInstances
