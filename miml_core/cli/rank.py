"""`miml rank`: algorithms across several sets."""

from argparse import Namespace

import pandas as pd

from miml_core._runtime.dashboard import Drawing, drawing
from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.workspace import process_workspace
from miml_core.cli import complain
from miml_core.cli.cluster import ClusterLost
from miml_core.cli.data import load_each
from miml_core.cli.output import (
    markdown_table,
    markdown_text,
    plain_table,
    print_csv,
    save_table,
    show,
    use_utf8,
)
from miml_core.cli.running import (
    check_jobs,
    experiment_on,
    folds_at_work,
    parameters,
)
from miml_core.evaluation.across_sets import Tournament, rank_rows, titled_sets
from miml_core.evaluation.measures import MEASURES
from miml_core.evaluation.protocol.fold_report import fold_table
from miml_core.evaluation.statistics.ranks import standings
from miml_core.reporting.numbers import BEST_MARK
from miml_core.reporting.ranks import (
    across_sets_table,
    duels_note,
    standings_notes,
    standings_table,
)
from miml_core.reporting.words import describe_parameters, describe_protocol


def rank(arguments: Namespace) -> Drawing:
    check_jobs(arguments)
    require_choice("measure", arguments.measure, MEASURES)
    if arguments.csv and arguments.markdown:
        raise MIMLError("Choose one of --csv and --markdown.")
    sets, workspace = titled_sets(load_each(arguments), arguments.data), process_workspace()
    experiments = {title: experiment_on(data, arguments, workspace) for title, data in sets.items()}
    tournament = Tournament.plan(
        experiments, arguments.algorithms, parameters(arguments), r=arguments.r, c=arguments.c
    )
    for title, experiment in experiments.items():
        if len(experiment.data) < len(sets[title]):
            complain("note", f"the results for {title} are of {experiment.data.name}.")
    if arguments.save_folds:
        tables = {title: fold_table(experiment) for title, experiment in experiments.items()}
        save_table(rank_rows(tables), arguments.save_folds)
    try:
        with folds_at_work(arguments) as workers:
            rows, failures = tournament.run(workers)
    except ClusterLost as error:
        rows = tournament.finished_rows()
        failures = (
            f"{error} Folds finished by then: {len(rows)}. The same command goes on from there."
        )
    if len(rows) and arguments.csv:
        print_csv(rows)
    elif len(rows):
        _show_standings(rows, tournament, arguments)
    if workspace.disk_fault:
        complain("note", workspace.disk_fault)
    if failures:
        raise MIMLError(failures)
    return drawing("results", "of_tournament", tournament, arguments.measure)


def _show_standings(rows: pd.DataFrame, tournament: Tournament, arguments: Namespace) -> None:
    found = standings(rows, arguments.measure, tournament.n_folds)
    as_text, line = (markdown_table, markdown_text) if arguments.markdown else (plain_table, str)
    if arguments.markdown:
        use_utf8()
    protocols = [
        f"{title}: {len(experiment.data):,} bags, {describe_protocol(experiment)}. "
        + describe_parameters(tournament.entries[title])
        for title, experiment in tournament.experiments.items()
    ]
    parts = [
        f"{MEASURES[arguments.measure].axis_title}: mean ± deviation over the folds; "
        f"{BEST_MARK} is a set's best.",
        as_text(across_sets_table(found)),
        as_text(standings_table(found)),
        line(duels_note(found)),
        "\n".join(map(line, standings_notes(found))),
        "\n".join(f"- {line(one.strip())}" for one in protocols),
    ]
    show("\n\n".join(parts))
