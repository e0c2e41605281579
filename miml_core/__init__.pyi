from ._runtime.errors import MIMLError as MIMLError
from .datasets.catalog.entries import load_dataset as load_dataset
from .datasets.dataset import Dataset as Dataset
from .datasets.generators import rebag as rebag
from .datasets.scaling import scale_bags as scale_bags
from .evaluation.comparison import compare as compare
from .evaluation.measures import evaluate as evaluate
from .evaluation.measures import label_report as label_report
from .evaluation.sweeps import iter_sweep as iter_sweep
from .evaluation.sweeps import sweep as sweep
from .explain.matches import match_instances as match_instances
from .explain.prediction import explain_prediction as explain_prediction
from .io.reading import read_dataset as read_dataset
from .io.writing import write_dataset as write_dataset
from .models.base import MIMLClassifier as MIMLClassifier
from .models.citation_knn import CitationKNN as CitationKNN
from .models.label_prior import LabelPrior as LabelPrior
from .models.metric_learner import MIMLMetricLearner as MIMLMetricLearner
from .models.miml_knn import MIMLkNN as MIMLkNN
from .models.mimlboost import MIMLBoost as MIMLBoost
from .models.mimlrbf import MIMLRBF as MIMLRBF
from .models.mimlsvm import MIMLSVM as MIMLSVM
from .models.pooled_logistic import PooledLogistic as PooledLogistic
from .neighbors.distances import bag_distances as bag_distances

__version__: str
