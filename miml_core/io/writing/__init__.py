"""Sets and tables, written out again."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={"exports": ["FORMATS", "export_bytes", "export_contents", "write_dataset"]},
)
