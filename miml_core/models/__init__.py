"""The estimators, what they share, and the registry that names them."""

import lazy_loader

from miml_core._runtime.moved import with_old_names

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = with_old_names(__getattr__, PRESETS="LINEUPS")
