"""A document in a text file of its own."""

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.choices import DEFAULT_TEXT_GENERATOR, TEXT_GENERATORS
from miml_core.io.files import InputFile
from miml_core.io.formats.base import BagFormat


def _read(file: InputFile, _: object) -> str:
    text = file.text().strip()
    if not text:
        raise MIMLError("A document must not be empty.")
    return text


DOCUMENTS = BagFormat((".txt", ".md"), "document", _read, TEXT_GENERATORS, DEFAULT_TEXT_GENERATOR)
