"""The commands for a class: the lab as a handout, and the glossary."""

from argparse import Namespace
from urllib.parse import urlencode

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.workspace import process_workspace
from miml_core.cli.output import check_outputs, show, use_utf8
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
    for number, one in enumerate(EXERCISES.values(), 1):
        show(f"\n## [{number}. {one.title}]({_address(arguments.server, one)})")
        show(f"\n{one.question} ({one.minutes} minutes)")
        if arguments.answers:
            show(f"\n> [Answer.]({_address(arguments.server, one, solved=True)}) {one.answer()}")


def _web_handout(arguments: Namespace, title: str) -> None:
    from miml_core.cli.report import computed
    from miml_core.cli.viewing import write_page
    from miml_core.views.writers import document

    check_outputs(arguments)
    parts: list[document.Part | document.Exercise] = []
    commands = [line.split() for one in EXERCISES.values() for line in one.commands]
    views = iter(computed(commands, process_workspace()))
    for number, one in enumerate(EXERCISES.values(), 1):
        parts.append(
            document.Exercise(
                f"{number}. {one.title}",
                f"{one.question} ({one.minutes} minutes)",
                _address(arguments.server, one),
                one.answer() if arguments.answers else "",
            )
        )
        parts += [document.Part("", line.split(), next(views)) for line in one.commands]
    write_page(arguments.html, title, parts)


def glossary(arguments: Namespace) -> None:
    words = " ".join(arguments.words)
    if not (found := look_up(words)):
        raise MIMLError(f"No entry of the glossary has {words!r}. Try a part of the word.")
    parts = (
        "\n".join([heading, *(f"  {term}: {text}" for term, text in part.items())])
        for heading, part in found.items()
    )
    show("\n\n".join(parts))
