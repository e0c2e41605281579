"""Which of several files to read, and which belong together."""

from collections import Counter
from collections.abc import Sequence

from miml_core._runtime.errors import MIMLError
from miml_core.io.findings import Findings, folded, listed, option_name, quoted
from miml_core.io.input_files import InputFile
from miml_core.io.train_test import held_out

_EACH = "for f in glob.glob('*SUFFIX')]"
_TORCH = (
    "import glob, numpy, torch; [numpy.save(f.rsplit('.', 1)[0], "
    f"torch.load(f, 'cpu').detach().float().numpy()) {_EACH}"
)
_PANDAS = (
    "import glob, pandas; [pandas.DataFrame(pandas.read_pickle(f))"
    f".to_csv(f + '.csv', index=False) {_EACH}"
)
PICKLES = {".pt": _TORCH, ".pth": _TORCH, ".pkl": _PANDAS, ".pickle": _PANDAS}
"""The Python that converts each kind."""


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
    findings.offer("data_file", names, None)
    likely = held_out(names)
    problem = (
        "Two feature files must be a train/test pair, unless "
        f"{option_name('data_file')} picks one or "
        f"{option_name('label_file')} says that one has the labels, and their names do not say "
        "which is the test."
    )
    test = findings.settle("test_file", names, [likely] if likely else [], problem)
    [train] = (name for name in names if name != test)
    report_pair(train, test, "data_file", findings)
    return [named[train], named[test]]


def report_pair(train: str, test: str, option: str, findings: Findings) -> None:
    findings.notice(
        f"Joined into one set: {quoted(train)} gives the training bags and {quoted(test)} the "
        f"test bags. To read only one, set {option_name(option)}."
    )


def latest_by_name(
    uploads: Sequence[tuple[str, bytes]], findings: Findings
) -> list[tuple[str, bytes]]:
    """A file that is uploaded again under the same name is a correction of the earlier one."""
    times = Counter(name for name, _ in uploads)
    if repeated := [name for name, count in times.items() if count > 1]:
        findings.notice(
            f"A later file replaces the earlier one of its name: {listed(repeated, 6)}."
        )
    return list(dict(uploads).items())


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
    if pickle := next((file for file in files if file.suffix in PICKLES), None):
        line = PICKLES[pickle.suffix].replace("SUFFIX", pickle.suffix)
        return MIMLError(
            f"{quoted(pickle.name)} is a pickle, which could run code and is never opened. If you "
            f'trust it, convert it in its folder with: python -c "{line}"'
        )
    if suffixes == {".xml"}:
        return MIMLError("An XML file only lists labels. Give its ARFF file with it.")
    if suffixes & {".xls", ".ods", ".numbers"}:
        return MIMLError("This kind of spreadsheet cannot be read. Save it as .xlsx or CSV UTF-8.")
    return MIMLError(
        "Found nothing to read. Use a .miml, .mat, .arff, .csv, .xlsx or .parquet file, or a "
        "folder or zip of photos, .txt documents, or one .npy or .h5 file per bag."
    )
