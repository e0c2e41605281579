from .named_sets import CATALOG as CATALOG
from .named_sets import DEFAULT_DATASET as DEFAULT_DATASET
from .named_sets import load_dataset as load_dataset
from .named_sets import load_with_notice as load_with_notice
