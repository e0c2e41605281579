"""Labels for new bags, from a person or a model, and the given labels that a model doubts."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
