"""`miml report`: a study's views as one web page, and the check of such a page."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import remember_input
from miml_core._runtime.user_code import own_code
from miml_core._runtime.wording import counted
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.catalog import CATALOG
from miml_core.cli import complain
from miml_core.cli.output import check_outputs, show
from miml_core.cli.parser import build_parser, texts_of
from miml_core.cli.viewing import long_work, request_of, sources_of, view_of, write_page
from miml_core.views.options import Request, own_code_named
from miml_core.views.requests import ExperimentRequest
from miml_core.views.writers.checking import differences, shown_views
from miml_core.views.writers.document import Part
from miml_core.views.writers.html import SavedView, saved_view
from miml_core.visitors.studies import MOST_STUDY_BYTES, MOST_VIEWS, Study

_MOST_REPORT_BYTES, _MOST_LISTED = 1_000_000_000, 40


@contextmanager
def _about(what: str) -> Iterator[None]:
    try:
        yield
    except MIMLError as error:
        raise MIMLError(f"{what}: {error}") from error


def parsed_view(words: Sequence[str], folder: Path) -> tuple[Request, Namespace]:
    """Read a command from a file: its request, and the arguments that say how to load its sets."""
    arguments = build_parser(for_files=True).parse_args(words)
    for place in own_code_named(texts_of(arguments)).places:
        if place not in own_code().places:
            raise MIMLError(
                f"A study or a report never loads code by itself. If you trust {place}, name it "
                "on the command line, with --algorithms or --distance."
            )

    def beside(word: str) -> str:
        is_name = word.lower() in (*CATALOG, "published", "holdout")
        return word if is_name or not (folder / word).exists() else str(folder / word)

    request = request_of(arguments)
    if isinstance(request, ExperimentRequest) and isinstance(request.folds, str):
        request = replace(request, folds=beside(request.folds))
    arguments.data, arguments.new = (
        list(map(beside, arguments.data)),
        list(map(beside, arguments.new)),
    )
    return request, arguments


def computed(
    commands: Sequence[Sequence[str]], workspace: Workspace, folder: Path = Path()
) -> list[SavedView]:
    """Compute each command's view, once all have been read. Files in `folder` come first."""
    parsed, views = [], []
    for number, words in enumerate(commands, 1):
        with _about(f"View {number}"):
            parsed.append(parsed_view(words, folder))
    for number, (request, arguments) in enumerate(parsed, 1):
        complain("note", f"view {number} of {len(parsed)}: {' '.join(request.words()[:2])}")
        with _about(f"View {number}"):
            view = view_of(request, sources_of(request, arguments, workspace))
            with long_work():
                if failure := view.run(arguments.jobs):
                    raise MIMLError(failure)
                views.append(saved_view(view))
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
    if arguments.check != (path.suffix.lower() in (".html", ".htm")) or (
        arguments.check and arguments.output
    ):
        raise MIMLError("Give a study, as in study.toml, or else only report.html and --check.")
    if arguments.check:
        _check(path)
        return
    with _about(path.name):
        study = Study.parse(_text_of(path, MOST_STUDY_BYTES), path.stem)
    output = arguments.output or str(path.with_suffix(".html"))
    check_outputs(Namespace(html=output))
    workspace = process_workspace()
    views = computed([one.command for one in study.views], workspace, path.parent)
    parts = [
        Part(one.note, one.command, view) for one, view in zip(study.views, views, strict=True)
    ]
    write_page(output, study.title, parts)
    if workspace.disk_fault:
        complain("note", workspace.disk_fault)


def _check(path: Path) -> None:
    with _about(path.name):
        saved = shown_views(_text_of(path, _MOST_REPORT_BYTES))
        if len(saved) > MOST_VIEWS:
            raise MIMLError(f"It has more than the {MOST_VIEWS} views that a report may have.")
    # In a new workspace, so that no stored result stands in for the computation.
    views = computed([one.command for one in saved], Workspace(), path.parent)
    parts = [Part("", one.command, view) for one, view in zip(saved, views, strict=True)]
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
    show("\n".join(lines[:_MOST_LISTED]))
    if len(lines) > _MOST_LISTED:
        show(f"and {len(lines) - _MOST_LISTED:,} more")
    raise MIMLError(f"Of the report's {count}, these differ: {len(lines):,}.")
