"""Every command that shows a view: it loads the sets, computes the view, and writes it out."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from pkgutil import resolve_name

from miml_core._runtime.errors import MIMLError, require_count
from miml_core._runtime.files import typed_path
from miml_core._runtime.outputs import refuse_if_in_use, remember_input, write_outputs
from miml_core._runtime.progress import Progress, silent
from miml_core._runtime.workspace import Workspace, process_workspace
from miml_core.cli import note
from miml_core.cli.cluster import ClusterLost, cluster_at
from miml_core.cli.data import (
    BAGGING_OPTIONS,
    Options,
    catalog_name,
    from_catalog,
    load,
    read_options,
    save_set,
)
from miml_core.cli.output import check_page_name, check_table_name, save_table, show, use_utf8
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
from miml_core.labelling import Labeller, describe_model, model_card, with_choices_saved
from miml_core.views.atlas import AtlasView
from miml_core.views.base import Source, View
from miml_core.views.blocks import Cards, Heading, Table, Text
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
from miml_core.views.writers.document import Part, web_page
from miml_core.views.writers.html import saved_view
from miml_core.views.writers.latex import latex_table
from miml_core.views.writers.shells import reading_flags
from miml_core.views.writers.text import as_text

_FOR_NEW_BAGS_TOO = {
    "bag_column",
    "text_columns",
    "separator",
    "decimal",
    "missing",
    "bags_variable",
    "instances_in",
}


def long_work(check: Progress = silent) -> AbstractContextManager[None]:
    """Show the progress of the work in a `with` block, and advise on it if it proves long."""
    return progress_bar("--sample N or --summarize K makes it shorter.", check)


def request_of(arguments: Namespace) -> Request:
    """Make the request that a command's arguments spell."""
    if arguments.jobs != -1:
        require_count("--jobs", arguments.jobs, 1)
    data = (*arguments.data, *arguments.new, *reading_flags(read_options(arguments)))
    return REQUESTS[arguments.command].parse(texts_of(arguments), data=data)


def _only(options: Options, names: Collection[str]) -> Options:
    return {name: value for name, value in options.items() if name in names}


def sources_of(request: Request, arguments: Namespace, workspace: Workspace) -> list[Source]:
    """Load the sets that a request is about, and sample them if it asks for that."""
    if isinstance(request, PapersRequest):
        with progress_bar():
            return [Source(from_catalog(name), workspace) for name in sets_needed(request)]
    assert isinstance(request, ExperimentRequest)
    if isinstance(request.folds, str):
        remember_input(typed_path(request.folds))  # It is read only when the work begins.
    options, sets = read_options(arguments), []
    is_of_several = isinstance(request, RankRequest)
    named = [[word] for word in arguments.data] if is_of_several else [arguments.data]
    # Beside files, a catalog set passes over the options that are for reading those.
    for_catalog = options
    if arguments.new:
        for_catalog = _only(options, options.keys() - _FOR_NEW_BAGS_TOO)
    elif not all(map(catalog_name, named)):
        for_catalog = _only(options, BAGGING_OPTIONS)
    for words in named:
        whole = load(words, for_catalog if catalog_name(words) else options)
        data = whole.sample(request.sample, request.seed_for(whole)) if request.sample else whole
        if request.folds is None:
            note(subsample_note(whole, data))
        sets.append(data)
    if arguments.new:
        # A set remembers our generators, but never a user's.
        options = _only(options, {*_FOR_NEW_BAGS_TOO, "generator"})
        with long_work():
            sets.append(read_dataset(*arguments.new, like=data, **options))
    return [Source(data, workspace) for data in sets]


def view_of(request: Request, sources: Sequence[Source]) -> View[Request]:
    """Make a request's view, and print what a user should know about its folds."""
    with long_work():
        view: View[Request] = resolve_name(request.view).of(request, sources)
        experiments = view.experiments
    for experiment in experiments:
        left_out = None if isinstance(view, PredictView) else unlabelled_note(experiment)
        parted = group_warning(experiment)
        note(left_out, parted and f"{parted} Use --split grouped.", copies_note(experiment))
    return view


def write_page(file: str, title: str, parts: Sequence[Part]) -> None:
    write_outputs({typed_path(file): web_page(title, parts).encode()})
    note(f"wrote {file}")


def show_view(arguments: Namespace) -> None:
    """Compute the view that a command asks for, print it, and write its files."""
    request, workspace = request_of(arguments), process_workspace()
    sources = sources_of(request, arguments, workspace)
    for file in filter(None, [arguments.output, arguments.save_folds, arguments.save_atlas]):
        check_table_name(file)
    if arguments.html:
        check_page_name(arguments.html)
    if isinstance(request, PredictRequest) and arguments.save:
        labeller = _save_choices(request, sources, arguments.save)
        if not (arguments.new or arguments.html or sources[0].data.n_unlabelled):
            if arguments.save_folds:
                save_table(fold_table(labeller.experiment), arguments.save_folds)
            show(describe_model(labeller))
            return
    view = view_of(request, sources)
    try:  # Around the progress bar, since its check is what notices a cluster without workers.
        with (
            cluster_at(arguments.scheduler) as cluster,
            long_work(cluster.check if cluster else silent),
        ):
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
    note(*notes, workspace.disk_fault)
    if arguments.csv or arguments.markdown or arguments.latex:
        use_utf8()
    if printed:
        show(printed.removesuffix("\n"))
    if failure or not printed:
        raise MIMLError(failure or "This view has no table to print.")


def _printed(view: View[Request], arguments: Namespace) -> str:
    """Give what goes to standard output, which is nothing if there is no result."""
    if arguments.csv:
        rows = view.rows()
        return spreadsheet_csv(rows, "\n") if len(rows.columns) else ""
    blocks = list(view.blocks())
    if arguments.latex:
        plain = (
            block.instead() if isinstance(block, Cards) and block.instead else block
            for block in blocks
        )
        tables = [block for block in plain if isinstance(block, Table)]
        return latex_table(tables[0], view.origin) if tables else ""
    origin = map(Text, view.origin.splitlines())
    return as_text([Heading(view.title), *origin, *blocks], arguments.markdown) if blocks else ""


def _save_tables(view: View[Request], arguments: Namespace) -> None:
    """Write the files of --save-folds, --save-atlas and --output."""
    if arguments.save_folds and view.experiments:
        tables = list(map(fold_table, view.experiments))
        if isinstance(view, RankView):
            tables = [rank_rows(dict(zip(view.contests, tables, strict=True)))]
        save_table(tables[0], arguments.save_folds)
    if arguments.save_atlas and isinstance(view, NeighborsView):
        atlas = AtlasView(view.request, view.near)
        save_table(atlas.rows(), arguments.save_atlas)
        note(*atlas.notes())
    # A run without any result must not replace an older file.
    if arguments.output and len((rows := view.rows()).columns):
        about = []
        if isinstance(view, PredictView):
            about = model_card(view.predictions.labeller, view.promise)
        save_table(rows, arguments.output, about)
        note(f"wrote {arguments.output}")


def _save_choices(request: PredictRequest, sources: Sequence[Source], file: str) -> Labeller:
    """Choose the model, and write the training set with its choices as the presets."""
    refuse_if_in_use(typed_path(file))
    if request.trial:
        raise MIMLError("--trial labels a part of the set itself, and takes no --save.")
    if not file.lower().endswith(".miml"):
        raise MIMLError("--save writes a .miml file. For the predictions, use --output.")
    with long_work():
        labeller = labeller_of(request, sources[0].experiment(request), sources[-1].data)
        save_set(with_choices_saved(sources[0].data, labeller.experiment, labeller.entry), file)
    return labeller
