from .references import NeighborGraph as NeighborGraph
from .references import NeighborSearch as NeighborSearch
