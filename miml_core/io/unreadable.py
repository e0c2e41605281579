"""What to say of the files that are left out."""

from miml_core.io.files import Files, InputFile, with_suffix
from miml_core.io.formats.registry import BAG_FORMATS, SUFFIXES
from miml_core.io.iterables import first
from miml_core.io.names import listed, quoted
from miml_core.io.report import warn

_TORCH = (
    "import glob, numpy, torch; [numpy.save(f.rsplit('.', 1)[0], "
    "torch.load(f, 'cpu').detach().float().numpy()) for f in glob.glob('*{}')]"
)
_PANDAS = (
    "import glob, pandas; [pandas.DataFrame(pandas.read_pickle(f))"
    ".to_csv(f + '.csv', index=False) for f in glob.glob('*{}')]"
)
PICKLES = {".pt": _TORCH, ".pth": _TORCH, ".pkl": _PANDAS, ".pickle": _PANDAS}
"""The Python that converts each kind."""
_OTHER_PICTURES = (".gif", ".heic", ".heif", ".avif")
_OTHER_SOUNDS = (".m4a", ".aac", ".wma", ".amr", ".wac", ".w4v")
_OTHER_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pdf", ".htm", ".html", ".eml")
_OF_BAGS = {suffix for format in BAG_FORMATS for suffix in format.suffixes} - {".md"}


def _left_out(files: Files) -> str:
    if not files:
        return ""
    message = f"Left out files of a kind that cannot be read: {listed([f.name for f in files], 6)}."
    for suffixes, remedy in (
        (_OTHER_PICTURES, " Save such pictures as JPEG or PNG."),
        (_OTHER_SOUNDS, " Save such sounds as WAV or FLAC."),
        (_OTHER_DOCUMENTS, " Save such documents as .txt."),
    ):
        if with_suffix(files, *suffixes):
            message += remedy
    return message


def _unclaimed(files: Files) -> Files:
    return [file for file in files if type(file) is InputFile]


def first_cause(files: Files) -> str:
    """Word the start of an error, since what was meant to be read may have been left out."""
    if pickle := first(with_suffix(files, *PICKLES)):
        line = PICKLES[pickle.suffix].format(pickle.suffix)
        return (
            f"{quoted(pickle.name)} is a pickle, which could run code and is never opened. If you "
            f'trust it, convert it in its folder with: python -c "{line}".'
        )
    known = {*SUFFIXES} - {".json"}
    return _left_out([file for file in _unclaimed(files) if file.suffix not in known])


def warn_of_unused(files: Files, beside_documents: bool) -> None:
    """Name those of the unused files that may have been meant as data."""
    files = _unclaimed(files)
    if others := [file.name for file in with_suffix(files, *_OF_BAGS)]:
        warn(f"Left out {listed(others, 4)}, because other files give the features.")
    could_be_data = [*_OTHER_PICTURES, *_OTHER_SOUNDS, ".numbers", ".json", *PICKLES]
    if beside_documents:
        could_be_data += _OTHER_DOCUMENTS
    unknown = [
        file
        for file in files
        if file.suffix in could_be_data or (file.loose and file.suffix not in _OF_BAGS)
    ]
    warn(_left_out(unknown))
