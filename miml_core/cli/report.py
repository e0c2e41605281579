"""`miml report` and `--html`: views as one web page, and the check of such a page."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

from miml_core._runtime.dashboard import Drawing, dashboard_module
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import remember_input, write_outputs
from miml_core._runtime.user_code import own_code as code_in_use
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.catalog.named_sets import CATALOG
from miml_core.cli import complain, run
from miml_core.cli.output import check_outputs, show
from miml_core.cli.parser import build_parser, own_code_of
from miml_core.models.registry import owners_in
from miml_core.reporting.checking import differences, shown_views
from miml_core.reporting.numbers import counted
from miml_core.reporting.studies import MOST_STUDY_BYTES, MOST_VIEWS, Study

_VIEW_COMMANDS = ("sweep", "compare", "rank", "neighbors", "predict")
# By flag that does more than compute: whether it takes a value.
_SIDE_EFFECTS = {
    **dict.fromkeys(("html", "output", "save", "save-folds", "save-atlas", "scheduler"), True),
    **dict.fromkeys(("csv", "markdown"), False),
}
_MOST_REPORT_BYTES, _MOST_LISTED = 1_000_000_000, 40


def write_page(file: str | Path, title: str, parts: Sequence[Any]) -> None:
    page = dashboard_module("report.document").web_page(title, parts)
    write_outputs({typed_path(str(file)): page.encode()})
    complain("note", f"wrote {file}")


def save_view(draw: Drawing, words: Sequence[str], arguments: Namespace) -> None:
    write_page(arguments.html, "", [_part("", _computing_words(words), draw())])


def _part(note: str, command: Sequence[str], view: Any) -> Any:
    return dashboard_module("report.document").Part(note, command, view)


def _computing_words(words: Sequence[str]) -> list[str]:
    kept, rest = [], iter(words)
    for word in rest:
        flag, equals, _ = word.partition("=")
        if not flag.startswith("--") or flag[2:] not in _SIDE_EFFECTS:
            kept.append(word)
        elif _SIDE_EFFECTS[flag[2:]] and not equals:
            next(rest)
    return kept


@contextmanager
def _about(what: str) -> Iterator[None]:
    try:
        yield
    except MIMLError as error:
        raise MIMLError(f"{what}: {error}") from error


def parsed_view(words: Sequence[str], folder: Path, own_code: Sequence[str]) -> Namespace:
    if not words or words[0] not in _VIEW_COMMANDS:
        raise MIMLError(
            f"{' '.join(words[:1])!r} computes no view. Use {', '.join(_VIEW_COMMANDS)}."
        )
    arguments = build_parser(for_files=True).parse_args(words)
    for place in own_code_of(arguments).places:
        if place not in code_in_use().places:
            raise MIMLError(
                f"A study or a report never loads code by itself. If you trust {place}, name it "
                "on the command line, with --algorithms or --distance."
            )
    for flag in _SIDE_EFFECTS:
        if getattr(arguments, flag.replace("-", "_"), None):
            raise MIMLError(f"--{flag} is not allowed here, where a command only computes a view.")

    def beside(word: Any) -> Any:
        is_file = isinstance(word, str) and word.lower() not in (*CATALOG, "published", "holdout")
        return str(folder / word) if is_file and (folder / word).exists() else word

    arguments.data, arguments.folds = list(map(beside, arguments.data)), beside(arguments.folds)
    arguments.new = list(map(beside, getattr(arguments, "new", ())))
    return arguments


def computed(
    commands: Sequence[Sequence[str]],
    workspace: Workspace,
    folder: Path = Path(),
    own_code: Sequence[str] = (),
) -> list[Any]:
    """Each command's view. Files are looked for in `folder` first. No command starts unless all
    can be parsed."""
    parsed, views = [], []
    for number, words in enumerate(commands, 1):
        with _about(f"View {number}"):
            parsed.append(parsed_view(words, folder, own_code))
    for number, (words, arguments) in enumerate(zip(commands, parsed, strict=True), 1):
        complain("note", f"view {number} of {len(parsed)}: {' '.join(words[:2])}")
        arguments.workspace = workspace
        with _about(f"View {number}"), redirect_stdout(StringIO()):
            views.append(run(arguments)())
    return views


def _text_of(path: Path, most_bytes: int) -> str:
    if not path.is_file():
        raise MIMLError("There is no such file.")
    if path.stat().st_size > most_bytes:
        raise MIMLError(
            f"It is larger than the {most_bytes / 1e6:,.0f} MB that such a file may be."
        )
    remember_input(path)
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise MIMLError("This is not UTF-8 text. Save it again as UTF-8.") from error


def report(arguments: Namespace) -> None:
    path = typed_path(arguments.file)
    own = [*arguments.distance, *(one for name in arguments.algorithms for one in owners_in(name))]
    if arguments.check != (path.suffix.lower() in (".html", ".htm")) or (
        arguments.check and arguments.output
    ):
        raise MIMLError("Give a study, as in study.toml, or else only report.html and --check.")
    if arguments.check:
        _check(path, own)
        return
    with _about(path.name):
        study = Study.parse(_text_of(path, MOST_STUDY_BYTES), path.stem)
    output = arguments.output or str(path.with_suffix(".html"))
    check_outputs(Namespace(html=output))
    workspace = process_workspace()
    views = computed([one.command for one in study.views], workspace, path.parent, own)
    parts = [
        _part(one.note, one.command, view) for one, view in zip(study.views, views, strict=True)
    ]
    write_page(output, study.title, parts)
    if workspace.disk_fault:
        complain("note", workspace.disk_fault)


def _check(path: Path, own_code: Sequence[str]) -> None:
    with _about(path.name):
        saved = shown_views(_text_of(path, _MOST_REPORT_BYTES))
        if len(saved) > MOST_VIEWS:
            raise MIMLError(f"It has more than the {MOST_VIEWS} views that a report may have.")
    # In a new workspace, so that no stored result stands in for the computation.
    views = computed([one.command for one in saved], Workspace(), path.parent, own_code)
    parts = [_part("", one.command, view) for one, view in zip(saved, views, strict=True)]
    new = shown_views("".join(part.html() for part in parts))
    lines = [
        f"View {number}, {line}"
        for number, pair in enumerate(zip(saved, new, strict=True), 1)
        for line in differences(*pair)
    ]
    count = counted(sum(len(one.figures) for one in saved), "figure")
    if not lines:
        show(f"All {count} came out the same. Times are not checked.")
        return
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] * (len(lines) > _MOST_LISTED)
    show("\n".join([*lines[:_MOST_LISTED], *more]))
    raise MIMLError(f"Of the report's {count}, these differ: {len(lines):,}.")
