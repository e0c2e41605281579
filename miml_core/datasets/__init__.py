"""Data sets: the type, the catalog, file formats, and pictures to bags."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
