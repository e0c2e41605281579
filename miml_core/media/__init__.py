"""Making bags from pictures, texts and sounds, with a folder for each of these media."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
