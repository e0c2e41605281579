"""The lesson: one piece of HTML and its scripts, for the Learn page and for a file.

lesson.html has the words and the controls. lesson.js shows the step that the address names, and
a function in neighbors.js, learning.js or results.js draws it. maths.js does the computing.
"""

import re
from html import escape
from pathlib import Path
from pkgutil import resolve_name
from string import Template
from typing import Any

from miml_core.evaluation.experiment import Experiment
from miml_core.teaching.exercises import EXERCISES
from miml_core.teaching.toys import landscape
from miml_core.views.assets import source
from miml_core.views.glossary import glossary

_FOLDER = Path(__file__).parent
_MODULES = "maths.js", "drawing.js", "neighbors.js", "learning.js", "results.js", "lesson.js"
PARTS = {
    "metric": "miml_core.teaching.experiments:contests",
    "learner": "miml_core.teaching.experiments:contests",
    "folds": "miml_core.teaching.experiments:pool",
    "earth": "miml_core.teaching.experiments:earth",
    "figure": "miml_core.views.lesson.real_data:figure",
    "pictures": "miml_core.views.lesson.real_data:gallery",
}
"""What computes the data of the steps that need the library, which the first ones do not."""
ABOUT_THE_SET = "figure", "pictures"


def part(step: str, experiment: Experiment | None) -> Any:
    """Compute a step's data. Only those `ABOUT_THE_SET` need an experiment."""
    compute = resolve_name(PARTS[step])
    return compute(experiment) if step in ABOUT_THE_SET else compute()


def data(parts: dict[str, object]) -> dict[str, object]:
    """Give all that the scripts start from. A part that is not yet computed is None."""
    return {"landscape": landscape(), "glossary": glossary()} | dict.fromkeys(PARTS) | parts


def script(entry: str | Path) -> str:
    """Join the modules and the `entry` that starts them, since a page on disk can import none."""
    modules = source("lights.js", *(_FOLDER / name for name in (*_MODULES, entry)))
    return re.sub(r"^(import .*|export (?!default))", "", modules, flags=re.MULTILINE)


def markup(*, answers: bool) -> str:
    """Give the lesson's HTML and style, with the lab's exercises and perhaps their answers."""
    listed = banners = ""
    for number, exercise in enumerate(EXERCISES, 1):
        title, question = f"{number}. {escape(exercise.title)}", escape(exercise.question)
        begin = f'data-set="fresh&amp;exercise={exercise.name}&amp;{escape(exercise.start)}"'
        listed += (
            f'<button {begin} data-place-of="{exercise.name}"><b>{title}</b> <small>{question} '
            f"({exercise.minutes} minutes)</small></button>"
        )
        answer = (
            f"<details><summary>Show the answer</summary>{escape(exercise.answer)} "
            f'<button data-set="fresh&amp;{escape(exercise.solution)}">Set it up for me</button>'
            "</details>"
        )
        banners += (
            f'<aside hidden data-steps="lab-{exercise.name}"><button {begin}>Start over</button>'
            f"<b>Exercise {title}.</b> {question}{answer if answers else ''}</aside>"
        )
    html = Template(source(_FOLDER / "lesson.html")).substitute(listed=listed, banners=banners)
    return f"<style>{source(_FOLDER / 'lesson.css')}</style>{html}"
