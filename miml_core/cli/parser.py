"""The command's arguments."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from miml_core import __version__
from miml_core._runtime.errors import MIMLError, require_choice
from miml_core._runtime.limits import UPLOAD_QUOTA_MB
from miml_core._runtime.user_code import OwnCode
from miml_core.datasets.choices import (
    C_GRID,
    DISTANCES,
    R_GRID,
    SCALINGS,
    SPLITS,
)
from miml_core.io.options import ReadOptions
from miml_core.models.registry import (
    ALGORITHMS,
    AUDITOR,
    AUTO,
    DEFAULT_COMPARISON,
    INSTANCE_SCORER,
    NEIGHBOR_ALGORITHMS,
    own_code_in,
    spelled,
)

T = TypeVar("T")
_DATA = "a catalog name (fetched if missing), a folder, or a file and its companions"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"miml: error: {message} (see {self.prog} --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from miml_core.neighbors.distances.compiled import describe_kernel

        print(f"miml {__version__}\nDistance kernel: {describe_kernel()}")
        parser.exit()


class _ParserForFiles(argparse.ArgumentParser):
    """For commands that a file holds, which can neither end the program nor ask for help."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, add_help=False)

    def error(self, message: str) -> NoReturn:
        raise MIMLError(f"{message}.")


def _typed(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Let argparse show our own message, in place of its "invalid value"."""

    def checked(text: str) -> T:
        try:
            return parse(text)
        except MIMLError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return checked


def _names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",") if name.strip()]


def _numbers(text: str) -> list[int]:
    try:
        return [int(number) for number in _names(text)]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list like 2,4,6") from None


def _folds(text: str) -> int | str:
    if text.isdecimal():
        return int(text)
    is_word = text.lower() in ("published", "holdout") or not Path(text).suffix
    return text.lower() if is_word else text


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _share(text: str) -> float:
    try:
        return float(text.strip("% ").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share like 0.95") from None


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**16:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _algorithms(text: str) -> list[str]:
    return [_algorithm(name) for name in text.split(",") if name.strip()]


def _algorithm(text: str) -> str:
    return spelled(text)


@_typed
def _distance(text: str) -> str:
    if ":" not in (name := spelled(text)):
        require_choice("bag distance", name, DISTANCES)
    return name


def _view(text: str) -> str:
    return text


def _assignment(text: str) -> tuple[str, str, str]:
    target, equals, value = text.rpartition("=")
    owner, dot, name = target.strip().rpartition(".")
    if not (equals and dot):
        raise argparse.ArgumentTypeError(f"{text!r} is not like mimlsvm.gamma=0.2")
    return spelled(owner), name, value


def own_code_of(arguments: argparse.Namespace) -> OwnCode:
    """Find the user's code that these arguments name."""
    pairs = [(name, value) for name, value in vars(arguments).items()]
    pairs += [(name, value) for _, name, value in getattr(arguments, "set", ())]
    pairs += [
        (name.rpartition(".")[2].lower(), own) for name, own in getattr(arguments, "grid", ())
    ]
    for side in ("left", "right"):
        for part in getattr(arguments, side, "").split(","):
            name, _, value = part.rpartition("=")
            pairs.append((name.strip().lower() or "metric", value))

    def named(*kinds: str) -> list[str]:
        lists = (own if isinstance(own, list | tuple) else [own] for k, own in pairs if k in kinds)
        return [spelled(value) for values in lists for value in values if value]

    learners = [f"miml-knn+{learner}" for learner in named("metric")]
    return own_code_in([*named("algorithm", "algorithms"), *learners], named("distance"))


def _axis(text: str) -> tuple[str, list[str]]:
    name, equals, values = text.rpartition("=")
    if not (equals and name.strip() and _names(values)):
        raise argparse.ArgumentTypeError(f"{text!r} is not like C=1,10 or metric.n_centers=1,2")
    return name.strip(), [one.strip() for one in values.split(",") if one.strip()]


def _add_data(
    command: argparse.ArgumentParser, nargs: str | int = "+", about_data: str = _DATA
) -> None:
    command.add_argument(
        "data",
        nargs=nargs,
        metavar="DATA",
        help=about_data,
    )
    group = command.add_argument_group("reading files")
    for option in fields(ReadOptions):
        about = option.metadata
        group.add_argument(
            f"--{option.name.replace('_', '-')}",
            action="append" if about["multiple"] else "store",
            metavar="{" + ",".join(about["choices"]) + "}" if "choices" in about else "NAME",
            help=about["help"]
            + (" (comma-separated, as in a CSV row)" if about["multiple"] else ""),
        )


def _add_protocol(
    command: argparse.ArgumentParser,
    about_data: str = _DATA,
    row: str = "fold",
    nargs: str | int = "+",
) -> None:
    _add_data(command, nargs, about_data)
    group = command.add_argument_group("protocol (default: the set's preset)")
    group.add_argument("--scaling", type=str.lower, choices=SCALINGS)
    group.add_argument(
        "--distance", type=_distance, help=f"{', '.join(DISTANCES)}, or your own as mine.py:name"
    )
    group.add_argument(
        "--folds", type=_folds, help="a number, published, holdout, or a file of bags and folds"
    )
    group.add_argument(
        "--split",
        type=str.lower,
        choices=SPLITS,
        help="how bags are dealt into folds (default: grouped if the set has groups, else random)",
    )
    group.add_argument(
        "--repeats", type=_count, default=1, metavar="N", help="deal the folds N times"
    )
    group.add_argument("--save-folds", metavar="FILE", help="write each bag's fold, as CSV")
    group.add_argument("--seed", type=int, default=0)
    group.add_argument("--sample", type=int, metavar="N", help="use a seeded subsample of N bags")
    group.add_argument(
        "--summarize", type=int, metavar="K", help="keep at most K typical instances of each bag"
    )
    group.add_argument(
        "--dimensions", type=int, metavar="D", help="keep the D directions that vary most"
    )
    command.add_argument(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="ALGORITHM.NAME=VALUE",
        help="a parameter, such as mimlsvm.gamma=0.2 or metric.n_centers=2; may be repeated",
    )
    command.add_argument("--csv", action="store_true", help=f"print one row per {row}, as CSV")


def _add_algorithms(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--algorithms",
        type=_algorithms,
        default=DEFAULT_COMPARISON,
        help=f"from {', '.join(ALGORITHMS)}, or your own as mine.py:Class; "
        "each with any of +metric, +nca, +mine.py:Learner, +tuned, +calibrated",
    )
    command.add_argument("--r", type=int, help="references, for the kNN algorithms")
    command.add_argument("--c", type=int, help="citers, for the kNN algorithms")
    command.add_argument("--jobs", type=int, default=-1, help="folds at once (default: all cores)")
    command.add_argument("--scheduler", metavar="ADDRESS", help="run the folds on a Dask cluster")


def _add_own_code(command: argparse.ArgumentParser, use: str) -> None:
    command.add_argument(
        "--algorithms",
        type=_algorithms,
        default=[],
        metavar="FILE.py:CLASS",
        help=f"your own, {use}; for a metric learner, miml-knn+mine.py:Learner",
    )
    command.add_argument(
        "--distance",
        type=_distance,
        action="append",
        default=[],
        metavar="FILE.py:NAME",
        help=f"your own, {use}; may be repeated",
    )


def build_parser(for_files: bool = False) -> argparse.ArgumentParser:
    kind = _ParserForFiles if for_files else _Parser
    parser = kind(prog="miml", description="Explore multi-instance multi-label learning.")
    parser.set_defaults(html=None, workspace=None)
    parser.add_argument(
        "--version", action=_Version, nargs=0, help="show the release, and what measures distances"
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        # No abbreviations: a flag added later could make one ambiguous and break a script.
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(handler=f"{module}.{name}")
        return added

    app = command("app", "serving", "serve the dashboard")
    _add_data(app, "*")
    app.add_argument("--port", type=_port, help="default: 8501, or the next free one")
    app.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves the whole network")
    _add_own_code(app, "to offer on the pages")
    uploads = app.add_argument_group("visitors' own sets")
    uploads.add_argument(
        "--upload-quota",
        type=_count,
        default=UPLOAD_QUOTA_MB,
        metavar="MB",
        help="for each browser (default: %(default)s)",
    )
    uploads.add_argument(
        "--upload-days",
        type=_count,
        metavar="N",
        help="delete sets, labels and pins after so many days unused (default: never)",
    )
    uploads.add_argument(
        "--uploads-in-memory",
        action="store_true",
        help="write neither uploads nor their results to disk; they end with the server",
    )

    stored = command("stored", "stored", "list the sets, labels and pins that visitors keep here")
    stored.add_argument("--export", metavar="FOLDER", help="write them out as ordinary files")

    fetch = command("fetch", "data", "download catalog sets")
    fetch.add_argument("names", nargs="+", type=str.lower, metavar="NAME")

    info = command("info", "data", "describe a data set")
    _add_data(info)
    info.add_argument("--json", action="store_true")

    convert = command("convert", "data", "write a data set in another format")
    _add_data(convert)
    convert.add_argument("output", metavar="OUTPUT", help="ends in .miml, .arff, .mat or .csv")

    sweep = command("sweep", "experiments", "cross-validate a grid of parameters")
    _add_protocol(sweep)
    sweep.add_argument("--r", type=_numbers, default=R_GRID, help="default: 2,4,6,8,10")
    sweep.add_argument("--c", type=_numbers, default=C_GRID, help="default: 0,2,...,20")
    sweep.add_argument(
        "--algorithm",
        "--algorithms",
        type=_algorithms,
        default=["miml-knn"],
        help="one or several, as for compare; default: miml-knn",
    )
    sweep.add_argument(
        "--grid",
        type=_axis,
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="what to sweep in place of r and c: a parameter, as in C=1,10, or distance, scaling, "
        "metric, training_size or label_noise; may be repeated",
    )
    sweep.add_argument(
        "--nested", action="store_true", help="also pick the setting inside each training fold"
    )

    compare = command("compare", "experiments", "cross-validate algorithms on the same folds")
    _add_protocol(compare)
    _add_algorithms(compare)
    compare.add_argument(
        "--against", type=_algorithm, help="the one that --html tests all others against"
    )

    rank = command("rank", "rank", "rank algorithms across several data sets")
    _add_protocol(rank, "one set each: a catalog name (fetched if missing), a folder or a file")
    _add_algorithms(rank)
    for measuring, use in ((sweep, "pick"), (compare, "test, in --html,"), (rank, "rank")):
        measuring.add_argument(
            "--measure",
            type=str.lower,
            default="average_precision",
            help=f"what to {use} by, such as hamming_loss or macro_auc (default: %(default)s)",
        )
    rank.add_argument("--markdown", action="store_true", help="print Markdown")

    neighbors = command("neighbors", "explain", "compare the neighbors under two views")
    _add_protocol(neighbors, row="neighbor")
    about = (
        "euclidean, learned, nca or mine.py:Learner, then any of distance=, scaling=, generator=; "
        "default: %(default)s"
    )
    neighbors.add_argument("--left", type=_view, default="euclidean", metavar="VIEW", help=about)
    neighbors.add_argument("--right", type=_view, default="learned", metavar="VIEW", help=about)
    neighbors.add_argument(
        "--algorithm", type=str.lower, choices=NEIGHBOR_ALGORITHMS, default="miml-knn"
    )
    neighbors.add_argument("--r", type=int, help="references")
    neighbors.add_argument("--c", type=int, help="citers")
    neighbors.add_argument(
        "--fold", type=_count, help="the one whose bags are listed (default: each bag's own)"
    )
    neighbors.add_argument("--bag", metavar="ID", help="list this bag's references and citers")
    neighbors.add_argument("--save-atlas", metavar="FILE", help="write each bag's cell, as CSV")

    instances = command("instances", "explain", "show which instance earned which label")
    _add_protocol(instances, row="instance")
    instances.add_argument(
        "--algorithm", type=_algorithm, default=INSTANCE_SCORER, help="default: %(default)s"
    )
    instances.add_argument("--bag", metavar="ID", help="list the scores of this bag's instances")
    for explaining in (neighbors, instances):
        what_if = explaining.add_argument_group("what if, with --bag")
        what_if.add_argument("--without", metavar="1,3", help="switch these instances off")
        what_if.add_argument(
            "--flip", metavar="LABEL", help="find the fewest instances whose removal flips it"
        )

    predict = command("predict", "answers", "label new bags, or a set's unlabelled ones")
    _add_protocol(predict, "the training set: a catalog name, a folder or a file", "bag", nargs=1)
    predict.set_defaults(seed=None)
    predict.add_argument("new", nargs="*", metavar="NEW", help="default: the set's unlabelled bags")
    predict.add_argument(
        "--algorithm",
        type=_algorithm,
        help=f"default: the one saved with the set, or {AUTO}, which chooses among quick ones",
    )
    predict.add_argument(
        "--precision",
        type=_share,
        metavar="P",
        help="such as 0.95: accept only labels of which that share will be right",
    )
    predict.add_argument(
        "--save", metavar="FILE.miml", help="write the set with these choices as its presets"
    )

    predict.add_argument(
        "--trial", action="store_true", help="hold back the first fold, and label that"
    )
    for showing in (neighbors, predict):
        showing.add_argument(
            "--show",
            action="append",
            metavar="ID",
            help="a bag for --html to hold; may be repeated",
        )

    audit = command("audit", "answers", "find doubtful labels")
    _add_protocol(audit, row="bag")
    audit.add_argument("--algorithm", type=_algorithm, default=AUDITOR, help="default: %(default)s")
    audit.add_argument(
        "--apply", metavar="FILE", help="give the bags in this table their suggested labels"
    )
    audit.add_argument("--save", metavar="FILE", help="where the set goes after --apply")
    for answering in (predict, audit):
        answering.add_argument("--output", metavar="FILE", help="write all rows, as .csv or .xlsx")

    reproduce = command("reproduce", "experiments", "the papers' tables beside ours")
    reproduce.add_argument("--only", type=_names, metavar="SECTIONS", help="such as scene,corel")
    reproduce.add_argument("--markdown", action="store_true", help="print Markdown")

    lab = command("lab", "teaching", "print the lab's exercises as a handout")
    lab.add_argument("--answers", action="store_true", help="with the worked answers")
    lab.add_argument(
        "--server",
        default="http://localhost:8501",
        metavar="ADDRESS",
        help="where the links lead (default: %(default)s)",
    )

    for viewing in (sweep, compare, rank, neighbors, predict, lab):
        viewing.add_argument("--html", metavar="FILE", help="write a web page that needs no server")

    report = command("report", "report", "make a study into one web page, or check such a page")
    report.add_argument("file", metavar="FILE", help="a study, or with --check a report")
    report.add_argument("--output", metavar="FILE.html", help="default: the study's own name")
    report.add_argument(
        "--check", action="store_true", help="compute the figures again, and list those that differ"
    )
    _add_own_code(report, "which the file's commands may then use")

    glossary = command("glossary", "teaching", "explain the words that the pages use")
    glossary.add_argument("words", nargs="*", metavar="WORD", help="default: the main ideas")
    return parser
