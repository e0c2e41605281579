"""What bags are made from, such as pictures and texts: a folder for each."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
