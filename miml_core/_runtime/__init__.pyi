from . import limits as limits
from .errors import MIMLError as MIMLError
from .files import data_dir as data_dir
from .progress import Progress as Progress
from .progress import silent as silent
