"""Files to a Dataset and back: formats/ knows the files, and tables/ their columns."""

import lazy_loader

from miml_core._runtime.moved import with_stored_sets

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = with_stored_sets(__getattr__)
