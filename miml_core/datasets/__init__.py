"""Data sets: the type, the catalog, file formats, and pictures to bags."""
