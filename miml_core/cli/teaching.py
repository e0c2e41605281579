"""The commands for a class: the lesson as a file, the lab as a handout, and the glossary."""

from argparse import Namespace

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import write_outputs
from miml_core._runtime.workspace import process_workspace
from miml_core.catalog.named_sets import DEFAULT_DATASET
from miml_core.cli import note
from miml_core.cli.output import check_page_name, show, use_utf8
from miml_core.cli.progress import progress_bar
from miml_core.teaching.exercises import EXERCISES
from miml_core.views.glossary import look_up


def lesson(arguments: Namespace, first_step: str = "picture", server: str = "") -> None:
    # Here, since the printed handout and the glossary need none of these slow imports.
    from miml_core.cli.data import load, read_options
    from miml_core.evaluation import Experiment
    from miml_core.views.writers.document import lesson_page

    check_page_name(arguments.html)
    data = load(arguments.data or [DEFAULT_DATASET], read_options(arguments))
    with progress_bar():
        experiment = Experiment(data, workspace=process_workspace())
        page = lesson_page(experiment, first_step, answers=arguments.answers, server=server)
    write_outputs({typed_path(arguments.html): page.encode()})
    note(f"wrote {arguments.html}", f"It holds a part of {data.name}. {data.terms}")


def lab(arguments: Namespace) -> None:
    if arguments.html:
        lesson(arguments, "lab", arguments.server)
        return
    home = (arguments.server or "http://localhost:8501").rstrip("/")
    use_utf8()
    show(
        f"# The lab\n\n{len(EXERCISES)} exercises for {sum(one.minutes for one in EXERCISES)} "
        "minutes. Each heading opens the view to start from, while the dashboard is running."
    )
    for number, exercise in enumerate(EXERCISES, 1):
        address = f"{home}/?dataset={DEFAULT_DATASET}&exercise={exercise.name}"
        show(f"\n## [{number}. {exercise.title}]({address}&{exercise.start})")
        show(f"\n{exercise.question} ({exercise.minutes} minutes)")
        if arguments.answers:
            show(f"\n> [Answer.]({address}&{exercise.solution}) {exercise.answer}")


def glossary(arguments: Namespace) -> None:
    words = " ".join(arguments.words)
    sections = look_up(words)
    if not sections:
        raise MIMLError(f"No entry of the glossary has {words!r}. Try a part of the word.")
    parts = (
        "\n".join([heading, *(f"  {term}: {text}" for term, text in terms.items())])
        for heading, terms in sections.items()
    )
    show("\n\n".join(parts))
