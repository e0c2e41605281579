"""Every command that shows a view: it loads the sets, computes the view, and writes it out."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pkgutil import resolve_name
from typing import Any

from miml_core._runtime.errors import MIMLError, require_count
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import write_outputs
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.cli import complain
from miml_core.cli.cluster import ClusterLost, cluster_at
from miml_core.cli.data import catalog_name, from_catalog, load, load_each, read_options, save_set
from miml_core.cli.output import check_outputs, save_table, show, use_utf8
from miml_core.cli.parser import texts_of
from miml_core.cli.progress import progress_bar
from miml_core.evaluation import (
    copies_note,
    fold_table,
    group_warning,
    rank_rows,
    subsample_note,
    unlabelled_note,
)
from miml_core.io import spreadsheet_csv
from miml_core.io.reading import read_dataset
from miml_core.labelling import describe_model, model_card, with_choices_saved
from miml_core.views.atlas import AtlasView
from miml_core.views.base import Source, View
from miml_core.views.blocks import Heading, Table, Text
from miml_core.views.neighbors import NeighborsView
from miml_core.views.options import Request
from miml_core.views.papers import sets_needed
from miml_core.views.predict import PredictView, labeller_of
from miml_core.views.rank import RankView
from miml_core.views.requests import (
    REQUESTS,
    ExperimentRequest,
    PapersRequest,
    PredictRequest,
    RankRequest,
)
from miml_core.views.writers.document import Exercise, Part, web_page
from miml_core.views.writers.html import saved_view
from miml_core.views.writers.latex import latex_table
from miml_core.views.writers.shells import reading_flags
from miml_core.views.writers.text import as_text

_FOR_NEW_BAGS_TOO = (
    *("bag_column", "text_columns", "separator", "decimal", "missing"),
    *("bags_variable", "instances_in"),
)


def long_work(check: Progress = silent) -> AbstractContextManager[None]:
    """Show the progress of the work in a `with` block, and advise on it if it proves long."""
    return progress_bar("--sample N or --summarize K makes it shorter.", check)


def request_of(arguments: Namespace) -> Request:
    flags = reading_flags(read_options(arguments)) if arguments.data else ()
    data = (*arguments.data, *arguments.new, *flags)
    return REQUESTS[arguments.command].parse(texts_of(arguments), data=data)


def sources_of(request: Request, arguments: Namespace, workspace: Workspace) -> list[Source]:
    """Load the sets that a request is about, and sample them if it asks for that."""
    if isinstance(request, PapersRequest):
        with progress_bar():
            return [Source(from_catalog(name), workspace) for name in sets_needed(request)]
    assert isinstance(request, ExperimentRequest)
    options = {
        name: value for name, value in read_options(arguments).items() if name in _FOR_NEW_BAGS_TOO
    }
    if arguments.new and catalog_name(arguments):  # The reading options are then the new bags'.
        arguments = Namespace(**vars(arguments) | dict.fromkeys(options))
    sets = []
    for whole in load_each(arguments) if isinstance(request, RankRequest) else [load(arguments)]:
        sets.append(whole.sample(request.sample or len(whole) + 1, request.seed_for(whole)))
        if request.folds is None and (note := subsample_note(whole, sets[-1])):
            complain("note", note)
    if arguments.new:
        with long_work():
            sets.append(read_dataset(*arguments.new, like=sets[0], **options))
    return [Source(data, workspace) for data in sets]


def view_of(request: Request, sources: Sequence[Source]) -> View[Any]:
    """Make a request's view, and print what a user should know about its folds."""
    with long_work():
        view: View[Any] = resolve_name(request.view).of(request, sources)
        experiments = view.experiments
    for experiment in experiments:
        left_out = None if isinstance(view, PredictView) else unlabelled_note(experiment)
        parted = group_warning(experiment)
        for note in filter(
            None, [left_out, parted and f"{parted} Use --split grouped.", copies_note(experiment)]
        ):
            complain("note", note)
    return view


def write_page(file: str, title: str, parts: Sequence[Part | Exercise]) -> None:
    write_outputs({typed_path(file): web_page(title, parts).encode()})
    complain("note", f"wrote {file}")


def show_view(arguments: Namespace) -> None:
    if arguments.jobs != -1:
        require_count("--jobs", arguments.jobs, 1)
    request, workspace = request_of(arguments), process_workspace()
    sources = sources_of(request, arguments, workspace)
    check_outputs(arguments)
    if isinstance(request, PredictRequest) and arguments.save:
        described = _save_choices(request, sources, arguments.save)
        if not (arguments.new or arguments.html or sources[0].data.n_unlabelled):
            show(described)
            return
    view = view_of(request, sources)
    check_outputs(arguments)  # Again, since the folds may have come from a file.
    with (
        cluster_at(arguments.scheduler) as cluster,
        long_work(cluster.check if cluster else silent),
    ):
        try:
            failure = view.run(cluster.workers if cluster else arguments.jobs)
        except ClusterLost as error:
            failure = f"{error} The same command goes on from the folds that were finished."
    with long_work():
        printed = _printed(view, arguments)
        notes = view.notes() if arguments.csv else []
        _save_tables(view, arguments)
        if arguments.html and not failure:
            write_page(arguments.html, "", [Part("", request.words(), saved_view(view))])
    if arguments.csv and getattr(request, "sample", None):
        notes += [f"these rows are of {experiment.data.name}." for experiment in view.experiments]
    for note in filter(None, [*notes, workspace.disk_fault]):
        complain("note", note)
    if arguments.csv or arguments.markdown or arguments.latex:
        use_utf8()
    if printed:
        show(printed.removesuffix("\n"))
    if failure:
        raise MIMLError(failure)


def _printed(view: View[Any], arguments: Namespace) -> str:
    """Give what goes to standard output, which is nothing if there is no result."""
    if arguments.csv:
        rows = view.rows()
        return spreadsheet_csv(rows, "\n") if len(rows.columns) else ""
    blocks = list(view.blocks())
    if arguments.latex:
        tables = [block for block in blocks if isinstance(block, Table)]
        return latex_table(tables[0], view.origin) if tables else ""
    origin = map(Text, view.origin.splitlines())
    return as_text([Heading(view.title), *origin, *blocks], arguments.markdown) if blocks else ""


def _save_tables(view: View[Any], arguments: Namespace) -> None:
    if arguments.save_folds and isinstance(view, RankView):
        experiments = view.tournament.experiments.items()
        save_table(
            rank_rows({title: fold_table(each) for title, each in experiments}),
            arguments.save_folds,
        )
    elif arguments.save_folds and view.experiments:
        save_table(fold_table(view.experiments[0]), arguments.save_folds)
    if arguments.save_atlas and isinstance(view, NeighborsView):
        atlas = AtlasView(view.request, view.near)
        save_table(atlas.rows(), arguments.save_atlas)
        for note in atlas.notes():
            complain("note", note)
    if arguments.output:
        about = (
            model_card(view.predictions.labeller, view.promise)
            if isinstance(view, PredictView)
            else []
        )
        save_table(view.rows(), arguments.output, about)
        complain("note", f"wrote {arguments.output}")


def _save_choices(request: PredictRequest, sources: Sequence[Source], file: str) -> str:
    """Write the training set with the model's choices as its presets, and describe the model."""
    if request.trial:
        raise MIMLError("--trial labels a part of the set itself, and takes no --save.")
    if not file.lower().endswith(".miml"):
        raise MIMLError("--save writes a .miml file. For the predictions, use --output.")
    with long_work():
        labeller = labeller_of(request, sources[0].experiment(request), sources[-1].data)
        save_set(with_choices_saved(sources[0].data, labeller.experiment, labeller.entry), file)
        return describe_model(labeller)
