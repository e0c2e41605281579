from .lab import Lab as Lab
from .lab import Run as Run
from .sections import SECTIONS as SECTIONS
