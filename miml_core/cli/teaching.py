"""The commands for a class: the lab as a handout, and the glossary."""

from argparse import Namespace
from urllib.parse import urlencode

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.workspace import process_workspace
from miml_core.cli.output import check_page_name, show, use_utf8
from miml_core.teaching.exercises import EXERCISES, Exercise
from miml_core.views.glossary import look_up


def _address(server: str, exercise: Exercise, *, solved: bool = False) -> str:
    page, choices = exercise.view(solved=solved)
    return f"{server.rstrip('/')}/{'' if page == 'learn' else page}?{urlencode(choices, safe=',')}"


def lab(arguments: Namespace) -> None:
    minutes = sum(exercise.minutes for exercise in EXERCISES.values())
    if arguments.html:
        _web_handout(arguments, f"The lab: {len(EXERCISES)} exercises for {minutes} minutes")
        return
    use_utf8()
    show(
        f"# The lab\n\n{len(EXERCISES)} exercises for {minutes} minutes. Each heading opens the "
        "view to start from, while the dashboard is running.\n`miml lab` prints this handout, and "
        "`miml lab --answers` computes the worked answers too."
    )
    for number, exercise in enumerate(EXERCISES.values(), 1):
        show(f"\n## [{number}. {exercise.title}]({_address(arguments.server, exercise)})")
        show(f"\n{exercise.question} ({exercise.minutes} minutes)")
        if arguments.answers:
            address = _address(arguments.server, exercise, solved=True)
            show(f"\n> [Answer.]({address}) {exercise.answer()}")


def _web_handout(arguments: Namespace, title: str) -> None:
    """Write the lab as a web page, with each exercise's views below its question."""
    from miml_core.cli.report import computed
    from miml_core.cli.viewing import write_page
    from miml_core.views.writers import document
    from miml_core.visitors.studies import StudyView

    check_page_name(arguments.html)
    parts: list[document.Part | document.Exercise] = []
    for number, exercise in enumerate(EXERCISES.values(), 1):
        parts.append(
            document.Exercise(
                f"{number}. {exercise.title}",
                f"{exercise.question} ({exercise.minutes} minutes)",
                _address(arguments.server, exercise),
                exercise.answer() if arguments.answers else "",
            )
        )
        views = [StudyView("", command.split()) for command in exercise.commands]
        parts += computed(views, process_workspace())
    write_page(arguments.html, title, parts)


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
