"""The Papers page."""

from miml_core._runtime.keys import key_of
from miml_core.papers import SECTIONS, Reproducer, Run
from miml_core.views.papers import PapersView
from miml_core.views.requests import PapersRequest
from pages.server.jobs import Task
from pages.ui import blocks, controls, display, mismatched, sets, work

display.heading("Papers", "What two papers claim, and whether it holds when it is computed here.")
titles = {name: section.title.removesuffix(" improved") for name, section in SECTIONS.items()}
key = controls.segments("Result", "result", titles, label_visibility="collapsed")
section = SECTIONS[key]
display.set_origin("papers", f"Published figures: {section.paper}.")
reproducer = Reproducer(sets.load_or_offer(section.datasets))


def task(run: Run) -> Task[None]:
    key = key_of("papers", run, str(reproducer.workspace.folder))
    return work.task(key, run.title, lambda _: reproducer.compute(run), reproducer.workspace)


# A purpose for each section, so that looking at another does not end this one's work.
work.ask(
    f"papers-{key}", list(map(task, filter(reproducer.is_pending, section.runs))), can_sample=False
)
view = PapersView(PapersRequest(only=(key,)), reproducer)
blocks.draw(view.blocks())
if key == "figure-1":
    display.link("sweep", "Draw all of Figure 1 on Scene", {"dataset": "scene"})
if key == "repair" and len(reproducer.datasets) == len(section.datasets):
    mismatched.show(reproducer)
display.caption("These runs follow the paper's protocol, not the sidebar. In a terminal:")
display.command(["miml", *view.request.words()])
