from .lab import Lab as Lab
from .sections import SECTIONS as SECTIONS
