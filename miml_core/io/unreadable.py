"""What to say of the files that are left out."""

from miml_core.io.bag_files import is_about_the_folder
from miml_core.io.files import Files, InputFile, with_suffix
from miml_core.io.formats.registry import BAG_FORMATS, SUFFIXES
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


_READ = {*SUFFIXES} - {".json"}  # which may be anything
_OF_BAGS = {suffix for format in BAG_FORMATS for suffix in format.suffixes} - {".md"}


def _unclaimed(files: Files) -> Files:
    return [file for file in files if type(file) is InputFile and not is_about_the_folder(file)]


def _of_other_kinds(files: Files) -> str:
    names = [file.name for file in _unclaimed(files) if file.suffix not in _READ]
    if not names:
        return ""
    return (
        f"Left out files of a kind that cannot be read: {listed(names, 6)}. If they are data, save "
        "pictures as JPEG or PNG, sounds as WAV or FLAC, tables as CSV, and documents as .txt."
    )


def first_cause(files: Files) -> str:
    """Word the start of an error, since what was meant to be read may have been left out."""
    for pickle in with_suffix(files, *PICKLES):
        line = PICKLES[pickle.suffix].format(pickle.suffix)
        return (
            f"{quoted(pickle.name)} is a pickle, which could run code and is never opened. If you "
            f'trust it, convert it in its folder with: python -c "{line}".'
        )
    return _of_other_kinds(files)


def warn_of_unused(files: Files) -> None:
    """Name the files that were not read."""
    if others := [file.name for file in with_suffix(_unclaimed(files), *_OF_BAGS)]:
        warn(f"Left out {listed(others, 4)}, because other files give the features.")
    warn(_of_other_kinds(files))
