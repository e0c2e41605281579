"""The model that follows a person's labelling."""

from dataclasses import dataclass

from miml_core import MIMLError
from miml_core.datasets import Dataset
from miml_core.labelling import Predictions
from miml_core.views.blocks import Text
from miml_core.views.predict import model_in_words
from miml_core.views.requests import PredictRequest
from pages.server.jobs import Task
from pages.ui import blocks, display, selection, session, sidebar, work
from pages.ui.predict import model


@dataclass
class _Fits:
    """The fit under way and the last one. Each is left to finish, or a fast labeller gets none."""

    about: object = None
    under_way: Task[Predictions] | None = None
    last: Predictions | None = None


def latest(request: PredictRequest, data: Dataset) -> Predictions | None:
    """Give the newest finished model's answers. It may know fewer labels and bags than `data`."""
    if selection.missing_labels(data) or not data.n_unlabelled:
        return None
    experiment, fits = sidebar.open_experiment(decided=True), session.panel(_Fits)
    about = (
        selection.current().name,
        len(data),
        request.algorithm,
        request.parameters,
        experiment.settings,
    )
    if fits.about != about:
        fits.about, fits.under_way, fits.last = about, None, None
    wanted = model.task(request, experiment)
    for turn, task in enumerate(dict.fromkeys([fits.under_way or wanted, wanted])):
        fits.under_way = None
        try:
            jobs = work.ask(f"learning-{turn}", [task], can_sample=False, waits=False)
        except MIMLError as error:  # Labelling must go on, since more labels may be the cure.
            display.caption(f"No model yet. {error}")
            break
        if not jobs or not work.is_finished(jobs[0]):
            fits.under_way = task if jobs else None
            fits.last = fits.last or next((job.so_far for job in jobs), None)
            break
        fits.last = jobs[0].future.result()
    is_usable = fits.last and fits.last.new.n_labels <= data.n_labels
    return fits.last if is_usable else None


def show(predictions: Predictions | None, data: Dataset) -> None:
    display.caption(selection.missing_labels(data))
    if predictions is None or not predictions.labeller.is_tested:
        return
    blocks.draw([model_in_words(predictions.labeller), Text(predictions.caution, "warning")])
    choices = {"dataset": selection.current().name, "question": "size"}
    display.link("sweep", "Would more labels help? Sweep the number of labelled bags", choices)
