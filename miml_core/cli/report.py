"""`miml report`: a study's views as one web page, and the check of such a page."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from miml_core import __version__
from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import remember_input
from miml_core._runtime.user_code import own_code
from miml_core._runtime.wording import counted
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.catalog import CATALOG
from miml_core.cli import note
from miml_core.cli.output import check_page_name, is_web_page, show
from miml_core.cli.parser import build_parser, own_code_of
from miml_core.cli.viewing import long_work, request_of, sources_of, view_of, write_page
from miml_core.views.options import Request
from miml_core.views.requests import ExperimentRequest
from miml_core.views.writers.checking import differences, shown_views
from miml_core.views.writers.document import Part
from miml_core.views.writers.html import saved_view
from miml_core.visitors.studies import MOST_STUDY_BYTES, MOST_VIEWS, Study, StudyView

_MOST_REPORT_BYTES, _MOST_LISTED = 1_000_000_000, 40


@contextmanager
def _about(what: str) -> Iterator[None]:
    """Start the message of any error in the `with` block by saying what it is about."""
    try:
        yield
    except MIMLError as error:
        raise MIMLError(f"{what}: {error}") from error


def parsed_view(words: Sequence[str], folder: Path) -> tuple[Request, Namespace]:
    """Read a command from a file: its request, and the arguments that say how to load its sets."""
    arguments, refused = build_parser(for_files=True).parse_known_args(words)
    if refused:
        raise MIMLError(f"A command here only computes a view, and cannot have {refused[0]}.")
    for place in own_code_of(arguments).places:
        if place not in own_code().places:
            raise MIMLError(
                f"A study or a report never loads code by itself. If you trust {place}, name it "
                "on the command line, with --algorithms, --distance or --generator."
            )

    def beside(word: str) -> str:
        is_name = word.lower() in (*CATALOG, "published", "holdout")
        return word if is_name or not (folder / word).exists() else str(folder / word)

    request = request_of(arguments)
    if isinstance(request, ExperimentRequest) and isinstance(request.folds, str):
        request = replace(request, folds=beside(request.folds))
    arguments.data = list(map(beside, arguments.data))
    arguments.new = list(map(beside, arguments.new))
    return request, arguments


def computed(views: Sequence[StudyView], workspace: Workspace, folder: Path = Path()) -> list[Part]:
    """Compute each view, once all their commands have been read. Files in `folder` come first."""
    parsed, parts = [], []
    for number, asked in enumerate(views, 1):
        with _about(f"View {number}"):
            parsed.append((asked, *parsed_view(asked.command, folder)))
    for number, (asked, request, arguments) in enumerate(parsed, 1):
        note(f"view {number} of {len(views)}: {' '.join(asked.command[:2])}")
        with _about(f"View {number}"):
            view = view_of(request, sources_of(request, arguments, workspace))
            with long_work():
                if failure := view.run(arguments.jobs):
                    raise MIMLError(failure)
                parts.append(Part(asked.note, asked.command, saved_view(view)))
    return parts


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
    if arguments.check != is_web_page(path) or (arguments.check and arguments.output):
        raise MIMLError("Give a study, as in study.toml, or else only report.html and --check.")
    if arguments.check:
        _check(path)
        return
    with _about(path.name):
        study = Study.parse(_text_of(path, MOST_STUDY_BYTES), path.stem)
    output, workspace = arguments.output or str(path.with_suffix(".html")), process_workspace()
    check_page_name(output)
    write_page(output, study.title, computed(study.views, workspace, path.parent))
    note(workspace.disk_fault)


def _check(path: Path) -> None:
    """Compute a report's views again, and list the figures that differ."""
    with _about(path.name):
        page = _text_of(path, _MOST_REPORT_BYTES)
        saved = shown_views(page)
        if len(saved) > MOST_VIEWS:
            raise MIMLError(f"It has more than the {MOST_VIEWS} views that a report may have.")
    # In a new workspace, so that no stored result stands in for the computation.
    parts = computed([StudyView("", view.command) for view in saved], Workspace(), path.parent)
    new = shown_views("".join(part.html() for part in parts))
    lines = [
        f"View {number}, {line}"
        for number, pair in enumerate(zip(saved, new, strict=True), 1)
        for line in differences(*pair)
    ]
    count = counted(sum(len(view.figures) for view in saved), "figure")
    if not lines:
        show(f"No difference in {count}. Times are not checked.")
        return
    show("\n".join(lines[:_MOST_LISTED]))
    if len(lines) > _MOST_LISTED:
        show(f"and {len(lines) - _MOST_LISTED:,} more")
    if f"miml {__version__}," not in page:
        note("another release made this report, and may have laid it out otherwise.")
    raise MIMLError(f"Of the report's {count}, these differ: {len(lines):,}.")
