"""Data sets: the type, the catalog, file formats, and pictures to bags."""

import lazy_loader

from miml_core._runtime.moved import with_old_names

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = with_old_names(__getattr__, "catalog", "media")
