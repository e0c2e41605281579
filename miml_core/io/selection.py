"""Which of several files to read, and which belong together."""

from collections.abc import Sequence

from miml_core._runtime.errors import MIMLError
from miml_core.io.findings import Findings, folded, option_name
from miml_core.io.input_files import InputFile
from miml_core.io.train_test import held_out


def by_name(files: Sequence[InputFile]) -> dict[str, InputFile]:
    """Files by their base names, or by their paths where those are needed to tell them apart."""
    for key in ("name", "path"):
        named = {getattr(file, key): file for file in files}
        if len(named) == len(files):
            return named
    return {f"{file.path} ({number})": file for number, file in enumerate(files, 1)}


def choose_feature_files(files: Sequence[InputFile], findings: Findings) -> list[InputFile]:
    """One file, or a train file and a test file."""
    named = by_name(files)
    names = list(named)
    if len(names) == 1:
        return list(files)
    if only := findings.given("data_file", names):
        return [named[only]]
    if len(names) > 2:
        raise findings.question("data_file", names, "There are several feature files.")
    likely = held_out(names)
    if not likely and findings.options.test_file is None:
        findings.offer("data_file", names, None)
    problem = (
        "Two feature files must be a train/test pair, unless "
        f"{option_name('data_file')} picks one, and their names do not say which is the test."
    )
    test = named.pop(findings.settle("test_file", names, [likely] if likely else [], problem))
    findings.choices.pop("data_file", None)
    return [*named.values(), test]


def choose_xml(arff: InputFile, xmls: Sequence[InputFile], findings: Findings) -> InputFile | None:
    """The label file of an ARFF file: the one with its name, or else the only one."""
    if not xmls:
        return None
    named = by_name([xml for xml in xmls if xml.loose] or xmls)
    same_stem = [name for name, xml in named.items() if folded(xml.stem) == folded(arff.stem)]
    problem = "Several XML files could list the labels."
    return named[findings.settle("label_file", list(named), same_stem or list(named), problem)]


def nothing_to_read(files: Sequence[InputFile]) -> MIMLError:
    suffixes = {file.suffix for file in files}
    if suffixes == {".xml"}:
        return MIMLError("An XML file only lists labels. Give its ARFF file with it.")
    if suffixes & {".xls", ".ods", ".numbers"}:
        return MIMLError("This kind of spreadsheet cannot be read. Save it as .xlsx or CSV UTF-8.")
    return MIMLError(
        "Found nothing to read. Use a .miml, .mat, .arff, .csv, .tsv or .xlsx file, or a folder or "
        "zip of JPEG, PNG or WebP photos."
    )
