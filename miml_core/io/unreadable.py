"""What to say of the files that are left out."""

from collections.abc import Collection, Sequence

from miml_core.io.files import InputFile
from miml_core.io.findings import Findings
from miml_core.io.formats.registry import BAG_FORMATS, SUFFIXES
from miml_core.io.names import listed, quoted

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
_OTHER_PICTURES = (".gif", ".heic", ".heif", ".avif")
_OTHER_SOUNDS = (".m4a", ".aac", ".wma", ".amr", ".wac", ".w4v")
_OTHER_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pdf", ".htm", ".html", ".eml")
_OF_BAGS = {suffix for one in BAG_FORMATS for suffix in one.suffixes} - {".md"}


def _left_out(files: Sequence[InputFile]) -> str:
    how = " Save such pictures as JPEG or PNG." * any(f.suffix in _OTHER_PICTURES for f in files)
    how += " Save such sounds as WAV or FLAC." * any(f.suffix in _OTHER_SOUNDS for f in files)
    how += " Save such documents as .txt." * any(f.suffix in _OTHER_DOCUMENTS for f in files)
    names = listed([file.name for file in files], 6)
    return f"Left out files of a kind that cannot be read: {names}.{how}" * bool(files)


def _unclaimed(files: Sequence[InputFile]) -> list[InputFile]:
    return [file for file in files if type(file) is InputFile]


def first_cause(files: Sequence[InputFile]) -> str:
    """What an error starts with, since what was meant to be read may have been left out."""
    unknown = [f for f in _unclaimed(files) if f.suffix not in SUFFIXES or f.suffix == ".json"]
    if pickle := next((file for file in unknown if file.suffix in PICKLES), None):
        line = PICKLES[pickle.suffix].replace("SUFFIX", pickle.suffix)
        return (
            f"{quoted(pickle.name)} is a pickle, which could run code and is never opened. If you "
            f'trust it, convert it in its folder with: python -c "{line}".'
        )
    return _left_out(unknown)


def report_unused(
    files: Sequence[InputFile],
    used: Collection[InputFile],
    findings: Findings,
    are_documents: bool = False,
) -> None:
    rest = [file for file in _unclaimed(files) if file not in used]
    if others := [file.name for file in rest if file.suffix in _OF_BAGS]:
        findings.notice(f"Left out {listed(others, 4)}, because other files give the features.")
    could_be_data = (
        *_OTHER_PICTURES,
        *_OTHER_SOUNDS,
        ".numbers",
        ".json",
        *PICKLES,
        *_OTHER_DOCUMENTS * are_documents,
    )
    findings.notice(
        _left_out(
            [f for f in rest if f.suffix in could_be_data or (f.loose and f.suffix not in _OF_BAGS)]
        )
    )
