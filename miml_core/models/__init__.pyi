from .metric_learner import Iteration as Iteration
from .metric_learner import MIMLMetricLearner as MIMLMetricLearner
from .parameters import Parameter as Parameter
from .registry import ALGORITHMS as ALGORITHMS
from .registry import DEFAULT_COMPARISON as DEFAULT_COMPARISON
from .registry import NEIGHBOR_ALGORITHMS as NEIGHBOR_ALGORITHMS
from .registry import parameter_of as parameter_of
from .registry import title_of as title_of
