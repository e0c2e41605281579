"""The model that follows a person's labelling."""

from dataclasses import dataclass

from miml_core import MIMLError
from miml_core.datasets import Dataset
from miml_core.labelling import Predictions, lacks_labels
from miml_core.views.base import settings_of
from miml_core.views.blocks import Text
from miml_core.views.predict import model_in_words
from miml_core.views.requests import PredictRequest
from pages.server.jobs import Job
from pages.ui import address, blocks, display, selection, session, sidebar, work
from pages.ui.predict import model

_GROWTH_WORTH_A_FIT = 0.1


@dataclass
class _Fits:
    """The fit under way and the last one. Each is left to finish, or a fast labeller gets none."""

    about: object = None
    under_way: Job | None = None
    last: Predictions | None = None


def latest(request: PredictRequest, data: Dataset) -> Predictions | None:
    """Give the newest finished model's answers. It may know fewer labels and bags than `data`."""
    fits, model_asked = session.panel(_Fits), (request.algorithm, request.parameters)
    about = selection.current().name, len(data), model_asked, settings_of(request)
    if fits.about != about or lacks_labels(data) or not data.n_unlabelled:
        fits.about, fits.under_way, fits.last = about, None, None
    if job := fits.under_way:
        fits.last = fits.last or job.so_far
        if job.done:
            fits.under_way = None
            fits.last = fits.last if job.future.exception() else job.future.result()
    return fits.last if fits.last and fits.last.new.n_labels <= data.n_labels else None


def _is_recent(predictions: Predictions | None, data: Dataset) -> bool:
    """A fit answers for all bags anew, which a few more labels are not worth."""
    if predictions is None or not predictions.labeller.is_tested:
        return False
    known = predictions.experiment.data
    growth = abs(data.n_labelled / len(known) - 1)
    return known.label_names == data.label_names and growth < _GROWTH_WORTH_A_FIT


def refit(request: PredictRequest, data: Dataset) -> None:
    """Ask for the next model, and describe the last. Call this once the desk has been drawn."""
    display.caption(selection.missing_labels(data))
    if lacks_labels(data) or not data.n_unlabelled:
        return
    experiment, fits = sidebar.open_experiment(decided=True), session.panel(_Fits)
    if fits.under_way or not _is_recent(fits.last, data):
        task = fits.under_way.task if fits.under_way else model.task(request, experiment)
        try:
            for job in work.ask("learning", [task], can_sample=False, waits=False):
                fits.under_way = job
                if work.is_finished(job) and job.future.result() is not fits.last:
                    address.rerun()
        except MIMLError as error:  # Labelling must go on, since more labels may be the cure.
            display.caption(f"No model yet. {error}")
    if (predictions := fits.last) is None or not predictions.labeller.is_tested:
        return
    blocks.draw([model_in_words(predictions.labeller), Text(predictions.caution, "warning")])
    choices = {"dataset": selection.current().name, "question": "size"}
    display.link("sweep", "Would more labels help?", choices)
