"""Multi-instance multi-label learning: data sets, bag distances, estimators and evaluation."""

import lazy_loader

__version__ = "0.4.0"

# The stub beside this file lists the exports. Each is imported on first use, so that
# `miml --help` does not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
