"""Files to a Dataset and back: formats/ knows the files, and tables/ their columns."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
