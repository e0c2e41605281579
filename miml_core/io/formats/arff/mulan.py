"""Mulan's XML file, which says which attributes of an ARFF file are labels."""

from collections.abc import Sequence
from xml.etree import ElementTree

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core.datasets.dataset import Dataset
from miml_core.io.files import InputFile, by_name
from miml_core.io.findings import Findings
from miml_core.io.guessing import Guess
from miml_core.io.names import find, folded, listed

_MULAN = "http://mulan.sourceforge.net/labels"


def listed_labels(
    arff: InputFile, files: Sequence[InputFile], attributes: Sequence[str], findings: Findings
) -> list[str]:
    """By the XML file that has the ARFF file's name, or else by the only one."""
    if not (xmls := [file for file in files if file.suffix == ".xml"]):
        return []
    named = by_name([xml for xml in xmls if xml.loose] or xmls)
    same_stem = [name for name, xml in named.items() if folded(xml.stem) == folded(arff.stem)]
    guess = Guess(same_stem or list(named), "Several XML files could list the labels.")
    xml = named[findings.settle("label_file", list(named), guess)]
    with findings.about(xml.name):
        return _listed_labels(xml, attributes)


def _listed_labels(xml: InputFile, attributes: Sequence[str]) -> list[str]:
    """The attributes that the XML names, in the ARFF file's order."""
    try:
        root = ElementTree.fromstring(xml.read().lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        if isinstance(error, MIMLError):
            raise
        raise MIMLError(f"This is not well-formed XML ({error}). Correct it or omit it.") from error
    names = [label.get("name", "") for label in root.iterfind(".//{*}label")]
    if not names:
        raise MIMLError('This lists no <label name="…"/>. Use Mulan\'s label file, or omit it.')
    check_counts(labels=len(names))
    matches = {name: find(name, attributes) for name in names}
    if unknown := [name for name, match in matches.items() if match is None]:
        raise MIMLError(
            f"The ARFF file has no attribute for the labels {listed(unknown)}. Use the XML that "
            "belongs to it, or omit the XML."
        )
    found = set(matches.values())
    return [name for name in attributes if name in found]


def mulan_xml(data: Dataset) -> bytes:
    root = ElementTree.Element("labels", xmlns=_MULAN)
    for name in data.label_names:
        ElementTree.SubElement(root, "label", name=name)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
