"""Former home of `miml_core.datasets.picture_files`."""

from miml_core.datasets.picture_files import FORMATS, encode_picture, open_picture, stored_picture

__all__ = ["FORMATS", "encode_picture", "open_picture", "stored_picture"]
