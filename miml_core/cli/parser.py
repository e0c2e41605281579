"""The command's arguments. Those of a view come from its request's declarations."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from math import inf
from typing import Any, NoReturn

from miml_core import __version__
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import UPLOAD_QUOTA_MB
from miml_core._runtime.user_code import OwnCode
from miml_core.io.options import ReadOptions
from miml_core.views.options import Request, Texts, comma_separated, own_code_named, switch
from miml_core.views.parsing import whole_from
from miml_core.views.requests import REQUESTS, ExperimentRequest

_DATA = "a catalog name (fetched if missing), a folder, or a file and its companions"
_READING = "miml info --help lists the flags that say how to read DATA. They work here too."
_HTML = "write a web page that needs no server"
_FIELD = "field "
"""Starts the name of an argument that holds what was typed for a field of a request."""
_ON_WORKERS = ("sweep", "compare", "rank")


class UsageError(MIMLError):
    """The words of a command do not fit its syntax."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from miml_core.neighbors.distances.compiled import describe_kernel

        print(f"miml {__version__}\nDistance kernel: {describe_kernel()}")
        parser.exit()


def _number_from(least: int, most: float = inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        try:
            return whole_from(least, most)(text)
        except MIMLError as error:  # Or argparse would only say "invalid value".
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse


def texts_of(arguments: argparse.Namespace) -> Texts:
    """Give what was typed for the fields of a request, which only the request itself parses."""
    return {
        name.removeprefix(_FIELD): texts
        for name, texts in vars(arguments).items()
        if name.startswith(_FIELD) and texts
    }


def own_code_of(arguments: argparse.Namespace) -> OwnCode:
    """Find the user's code that a command's flags name, without loading any."""
    return own_code_named({**texts_of(arguments), "generator": [arguments.generator or ""]})


def _flag(group: Any, usage: str, about: str, **options: Any) -> None:
    """Add a flag to a command or a group: with a value, as in "--html FILE", or else a switch."""
    flag, _, value = usage.partition(" ")
    options |= {"metavar": value} if value else {"action": "store_true"}
    group.add_argument(flag, help=about, **options)


def _add_data(
    command: argparse.ArgumentParser, nargs: str | int = "+", about_data: str = _DATA
) -> None:
    """Add DATA, and the flags that say how to read it. Only the help of `info` lists those."""
    command.usage = "%(prog)s DATA [flags]"
    command.add_argument("data", nargs=nargs, metavar="DATA", help=about_data)
    is_listed = command.prog == "miml info"
    group = command.add_argument_group("reading files", None if is_listed else _READING)
    for option in fields(ReadOptions):
        about, choices = option.metadata["help"], option.metadata.get("choices")
        is_list = option.metadata["multiple"]
        if is_list:
            about += " (comma-separated, as in a CSV row)"
        group.add_argument(
            f"--{option.name.replace('_', '-')}",
            action="append" if is_list else "store",
            metavar=f"{{{','.join(choices)}}}" if choices else "NAME",
            help=about if is_listed else argparse.SUPPRESS,
        )


def _add_request(command: argparse.ArgumentParser, request: type[Request]) -> None:
    """Add the flags that say what a view is to show, and where its data is."""
    protocol = command.add_argument_group("protocol (default: the set's preset)")
    for name, option in request.options().items():
        group = protocol if hasattr(ExperimentRequest, name) else command
        flags = [f"--{flag}" for flag in (option.flag, option.alias) if flag]
        about, field, default = option.help, _FIELD + name, getattr(request, name)
        if option.parse is switch:
            group.add_argument(*flags, dest=field, action="append_const", const="true", help=about)
            if default is None:
                group.add_argument(
                    f"--no-{option.flag}",
                    dest=field,
                    action="append_const",
                    const="",
                    help=f"do not {about}",
                )
            continue
        if option.is_repeated:
            about += "; may be repeated"
        elif default:
            about += f" (default: {comma_separated(default)})"
        metavar = option.metavar or name.upper()
        group.add_argument(*flags, dest=field, action="append", metavar=metavar, help=about)
    if request.command == "predict":
        _add_data(command, 1, "the training set: a catalog name, a folder or a file")
        command.usage = "%(prog)s DATA [NEW ...] [flags]"
        command.add_argument(
            "new",
            nargs="*",
            metavar="NEW",
            help="the bags to label (default: the set's unlabelled ones)",
        )
    elif request.command == "rank":
        _add_data(command, "+", "the sets to rank on, each a catalog name, a folder or a file")
    elif issubclass(request, ExperimentRequest):
        _add_data(command)
    if request.command in _ON_WORKERS:
        _flag(
            command,
            "--jobs N",
            "how many folds to run at once (default: one for each core)",
            type=int,
            default=-1,
        )


def _add_outputs(command: argparse.ArgumentParser, name: str) -> None:
    """Add the flags that print other formats, write files or reach a cluster."""
    group = command.add_argument_group("output")
    formats = group.add_mutually_exclusive_group()
    _flag(formats, "--csv", "print the unrounded rows as CSV")
    _flag(formats, "--markdown", "print Markdown")
    _flag(formats, "--latex", "print the main table as LaTeX")
    _flag(group, "--html FILE", _HTML)
    _flag(group, "--output FILE", "write all rows, as .csv, .tsv or .xlsx")
    if name != "reproduce":
        _flag(group, "--save-folds FILE", "write each bag's fold, as CSV")
    if name in _ON_WORKERS:
        _flag(command, "--scheduler ADDRESS", "run the folds on a Dask cluster")
    if name == "neighbors":
        _flag(group, "--save-atlas FILE", "write each bag's cell, as CSV")
    if name == "predict":
        _flag(group, "--save FILE.miml", "write the set with these choices as its presets")
    if name == "audit":
        _flag(group, "--apply FILE", "give the bags in this table their suggested labels")
        _flag(group, "--save FILE", "write the corrected set here, after --apply")


def _add_own_code(command: argparse.ArgumentParser, use: str) -> None:
    """Add the flags that name a user's code to a command that shows no view itself."""
    for name, value, what in (
        ("algorithms", "CLASS", "algorithms, or a learner as in miml-knn+mine.py:Learner"),
        ("distance", "NAME", "bag distance; may be repeated"),
    ):
        usage = f"--{name} FILE.py:{value}"
        _flag(command, usage, f"{use} your own {what}", dest=_FIELD + name, action="append")


@cache
def build_parser(for_files: bool = False) -> argparse.ArgumentParser:
    """Build the parser.

    The one for the commands in studies and reports knows only how to ask for views. It has no flag
    that writes a file, reaches a cluster or ends the program.
    """
    summary = "Explore multi-instance multi-label learning."
    parser = _Parser(prog="miml", description=summary, add_help=not for_files)
    unset = dict.fromkeys(["scheduler", "save", "save_folds", "save_atlas", "generator"])
    parser.set_defaults(data=(), new=(), jobs=-1, **unset)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        # No abbreviations: a flag added later could make one ambiguous and break a script.
        added = commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False, add_help=not for_files
        )
        added.set_defaults(handler=handler)
        return added

    for name, request in REQUESTS.items():
        handler = "labels:audit" if name == "audit" else "viewing:show_view"
        view = command(name, handler, str(request.__doc__).lower().rstrip("."))
        _add_request(view, request)
        if not for_files:
            _add_outputs(view, name)
    if for_files:
        return parser

    parser.add_argument(
        "--version", action=_Version, nargs=0, help="show the release, and what measures distances"
    )
    app = command("app", "serving:app", "serve the dashboard")
    _add_data(app, "*")
    app.usage = "%(prog)s [DATA] [flags]"
    _flag(
        app,
        "--port PORT",
        "the port to serve on (default: 8501, or the next free one)",
        type=_number_from(1, 2**16 - 1),
    )
    _flag(
        app,
        "--host ADDRESS",
        "the address to serve on; 0.0.0.0 is the whole network (default: this machine only)",
        default="127.0.0.1",
    )
    _flag(app, "--no-answers", "keep the lab's answers off the pages")
    _add_own_code(app, "let the pages offer")
    uploads = app.add_argument_group("visitors' own sets")
    _flag(
        uploads,
        "--upload-quota MB",
        "how much each browser may store (default: %(default)s)",
        type=_number_from(1),
        default=UPLOAD_QUOTA_MB,
    )
    _flag(
        uploads,
        "--upload-days N",
        "delete sets, labels and pins after so many days unused (default: never)",
        type=_number_from(1),
    )
    _flag(
        uploads,
        "--uploads-in-memory",
        "write neither uploads nor their results to disk; they end with the server",
    )

    stored = command(
        "stored", "stored:stored", "list the sets, labels and pins that visitors keep here"
    )
    _flag(stored, "--export FOLDER", "write them to this folder as ordinary files")

    fetch = command("fetch", "data:fetch", "download catalog sets, or the model dinov2 or minilm")
    fetch.add_argument(
        "names", nargs="+", type=str.lower, metavar="NAME", help="a catalog set, or a model"
    )

    info = command("info", "data:info", "describe a data set")
    _add_data(info)
    _flag(info, "--json", "print the description as JSON")

    convert = command("convert", "data:convert", "write a data set in another format")
    _add_data(convert)
    convert.usage = "%(prog)s DATA OUTPUT [flags]"
    convert.add_argument(
        "output", metavar="OUTPUT", help="the file to write, ending in .miml, .arff, .mat or .csv"
    )

    lesson = command("lesson", "teaching:lesson", "write the lesson and its lab as one web page")
    _add_data(lesson, "*", f"the real data to show, by default outfits: {_DATA}")
    lesson.usage = "%(prog)s [DATA] --html FILE [flags]"
    _flag(lesson, "--html FILE", _HTML, required=True)

    lab = command("lab", "teaching:lab", "print the lab's exercises as a handout")
    _flag(
        lab,
        "--server ADDRESS",
        "the dashboard that the handout links to (default: http://localhost:8501)",
        default="",
    )
    _flag(lab, "--html FILE", "write the lesson, opening on its lab")
    for handout in (lesson, lab):
        _flag(handout, "--answers", "add the exercises' answers")

    report = command(
        "report", "report:report", "make a study into one web page, or check such a page"
    )
    report.add_argument(
        "file",
        metavar="FILE",
        help="the study to make a page of, or with --check the page to check",
    )
    _flag(report, "--output FILE.html", "the web page to write (default: the study's own name)")
    _flag(report, "--check", "compute the figures again, and list those that differ")
    _add_own_code(report, "let the file's commands use")
    _flag(
        report, "--generator FILE.py:NAME", "let the file's commands use your own generator of bags"
    )

    glossary = command("glossary", "teaching:glossary", "explain the words that the pages use")
    glossary.add_argument(
        "words", nargs="*", metavar="WORD", help="the words to look up (default: the main ideas)"
    )
    return parser
