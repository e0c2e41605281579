from .findings import HOLDS as HOLDS
from .findings import PENDING as PENDING
from .findings import Pair as Pair
from .reproducer import Reproducer as Reproducer
from .reproducer import Run as Run
from .sections import SECTIONS as SECTIONS
from .sections import Section as Section
