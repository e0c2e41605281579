"""Mulan's XML file, which says which attributes of an ARFF file are labels."""

from collections.abc import Sequence
from xml.etree import ElementTree

from miml_core._runtime.errors import MIMLError
from miml_core.datasets.dataset import Dataset
from miml_core.io.files import Files, InputFile, by_name, with_suffix
from miml_core.io.formats.annotated import xml_in
from miml_core.io.guessing import Guess
from miml_core.io.iterables import only
from miml_core.io.names import finder, folded, listed
from miml_core.io.report import about
from miml_core.io.request import ReadRequest


def listed_labels(
    arff: InputFile, files: Files, attributes: Sequence[str], request: ReadRequest
) -> list[str]:
    """List the attributes that the XML of the ARFF file's name calls labels, or the only XML."""
    xmls = with_suffix(files, ".xml")
    if not xmls:
        return []
    named = by_name([xml for xml in xmls if xml.loose] or xmls)
    same_stem = [name for name in named if folded(named[name].stem) == folded(arff.stem)]
    guess = Guess(same_stem or [*named], "Several XML files could list the labels.")
    xml = named[request.settle("label_file", guess, [*named])]
    with about(xml.name):
        root = xml_in(xml)
        find = finder(attributes)
        if root is None:
            raise MIMLError("This is not well-formed XML. Correct it or omit it.")
        names = [label.get("name", "") for label in root.iterfind(".//{*}label")]
        if not names:
            raise MIMLError('This lists no <label name="…"/>. Use Mulan\'s label file, or omit it.')
        if unknown := [name for name in names if find(name) is None]:
            raise MIMLError(
                f"The ARFF file has no attribute for the labels {listed(unknown)}. Use the XML "
                "that belongs to it, or omit the XML."
            )
    return only(attributes, map(find, names))


def mulan_xml(data: Dataset) -> bytes:
    """Write the XML that lists a set's labels."""
    root = ElementTree.Element("labels", xmlns="http://mulan.sourceforge.net/labels")
    for name in data.label_names:
        ElementTree.SubElement(root, "label", name=name)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"
