"""The command's arguments. Those of a view come from its request's declarations."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from math import inf
from typing import NoReturn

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
                    f"--no-{option.flag}", dest=field, action="append_const", const=""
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
        command.add_argument("new", nargs="*", metavar="NEW", help="default: its unlabelled bags")
    elif request.command == "rank":
        _add_data(command, "+", "one set each: a catalog name, a folder or a file")
    elif issubclass(request, ExperimentRequest):
        _add_data(command)
    if request.command in _ON_WORKERS:
        command.add_argument(
            "--jobs", type=int, default=-1, help="folds at once (default: all cores)"
        )


def _add_outputs(command: argparse.ArgumentParser, name: str) -> None:
    """Add the flags that print other formats, write files or reach a cluster."""
    group = command.add_argument_group("output")
    formats = group.add_mutually_exclusive_group()
    formats.add_argument("--csv", action="store_true", help="print the unrounded rows as CSV")
    formats.add_argument("--markdown", action="store_true", help="print Markdown")
    formats.add_argument("--latex", action="store_true", help="print the main table as LaTeX")
    group.add_argument("--html", metavar="FILE", help=_HTML)
    group.add_argument("--output", metavar="FILE", help="write all rows, as .csv, .tsv or .xlsx")
    if name != "reproduce":
        group.add_argument("--save-folds", metavar="FILE", help="write each bag's fold, as CSV")
    if name in _ON_WORKERS:
        command.add_argument(
            "--scheduler", metavar="ADDRESS", help="run the folds on a Dask cluster"
        )
    if name == "neighbors":
        group.add_argument("--save-atlas", metavar="FILE", help="write each bag's cell, as CSV")
    if name == "predict":
        group.add_argument(
            "--save", metavar="FILE.miml", help="write the set with these choices as its presets"
        )
    if name == "audit":
        group.add_argument(
            "--apply", metavar="FILE", help="give the bags in this table their suggested labels"
        )
        group.add_argument("--save", metavar="FILE", help="where the set goes after --apply")


def _add_own_code(command: argparse.ArgumentParser, use: str) -> None:
    """Add the flags that name a user's code to a command that shows no view itself."""
    for name, metavar, about in (
        ("algorithms", "FILE.py:CLASS", "for a metric learner, miml-knn+mine.py:Learner"),
        ("distance", "FILE.py:NAME", "may be repeated"),
    ):
        about = f"your own, {use}; {about}"
        command.add_argument(
            f"--{name}", dest=_FIELD + name, action="append", metavar=metavar, help=about
        )


@cache
def build_parser(for_files: bool = False) -> argparse.ArgumentParser:
    """Build the parser.

    The one for the commands in studies and reports knows only how to ask for views. It has no flag
    that writes a file, reaches a cluster or ends the program.
    """
    summary = "Explore multi-instance multi-label learning."
    parser = _Parser(prog="miml", description=summary, add_help=not for_files)
    parser.set_defaults(
        data=(), new=(), jobs=-1, scheduler=None, save=None, save_folds=None, save_atlas=None
    )
    parser.set_defaults(generator=None)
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
    app.add_argument(
        "--port", type=_number_from(1, 2**16 - 1), help="default: 8501, or the next free one"
    )
    app.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves the whole network")
    _add_own_code(app, "to offer on the pages")
    uploads = app.add_argument_group("visitors' own sets")
    uploads.add_argument(
        "--upload-quota",
        type=_number_from(1),
        default=UPLOAD_QUOTA_MB,
        metavar="MB",
        help="for each browser (default: %(default)s)",
    )
    uploads.add_argument(
        "--upload-days",
        type=_number_from(1),
        metavar="N",
        help="delete sets, labels and pins after so many days unused (default: never)",
    )
    uploads.add_argument(
        "--uploads-in-memory",
        action="store_true",
        help="write neither uploads nor their results to disk; they end with the server",
    )

    stored = command(
        "stored", "stored:stored", "list the sets, labels and pins that visitors keep here"
    )
    stored.add_argument("--export", metavar="FOLDER", help="write them out as ordinary files")

    fetch = command("fetch", "data:fetch", "download catalog sets, or the model dinov2 or minilm")
    fetch.add_argument("names", nargs="+", type=str.lower, metavar="NAME")

    info = command("info", "data:info", "describe a data set")
    _add_data(info)
    info.add_argument("--json", action="store_true")

    convert = command("convert", "data:convert", "write a data set in another format")
    _add_data(convert)
    convert.usage = "%(prog)s DATA OUTPUT [flags]"
    convert.add_argument("output", metavar="OUTPUT", help="ends in .miml, .arff, .mat or .csv")

    lab = command("lab", "teaching:lab", "print the lab's exercises as a handout")
    lab.add_argument("--answers", action="store_true", help="with the worked answers")
    lab.add_argument(
        "--server",
        default="http://localhost:8501",
        metavar="ADDRESS",
        help="where the links lead (default: %(default)s)",
    )
    lab.add_argument("--html", metavar="FILE", help=_HTML)

    report = command(
        "report", "report:report", "make a study into one web page, or check such a page"
    )
    report.add_argument("file", metavar="FILE", help="a study, or with --check a report")
    report.add_argument("--output", metavar="FILE.html", help="default: the study's own name")
    report.add_argument(
        "--check", action="store_true", help="compute the figures again, and list those that differ"
    )
    _add_own_code(report, "which the file's commands may then use")
    report.add_argument("--generator", metavar="FILE.py:NAME", help="your own, likewise")

    glossary = command("glossary", "teaching:glossary", "explain the words that the pages use")
    glossary.add_argument("words", nargs="*", metavar="WORD", help="default: the main ideas")
    return parser
