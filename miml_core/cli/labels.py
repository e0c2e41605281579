"""`miml audit`, which besides showing its view can apply a table of changed labels."""

from argparse import Namespace

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.wording import counted
from miml_core.cli.data import load, read_options, save_set
from miml_core.cli.output import show
from miml_core.cli.viewing import show_view
from miml_core.datasets.dataset import MODEL, PERSON
from miml_core.io.label_changes import read_label_changes
from miml_core.labelling import changed_ids


def audit(arguments: Namespace) -> None:
    if bool(arguments.apply) != bool(arguments.save):
        raise MIMLError("--apply and --save go together: the changes, and where the new set goes.")
    if not arguments.apply:
        show_view(arguments)
        return
    data = load(arguments.data, read_options(arguments))
    changes = read_label_changes(arguments.apply, data)
    changed = data.relabelled(changes[PERSON]).relabelled(changes[MODEL], MODEL)
    save_set(changed, arguments.save)
    show(
        f"The labels of {len(changed_ids(data, changed)):,} of the {len(data):,} bags are changed."
    )
    if changes[MODEL]:
        show(
            f"{counted(len(changes[MODEL]), 'row')} hold a model's labels. Those of unlabelled "
            "bags are kept as such, and never learned from. If you have checked every row, rename "
            "the column labels to suggested."
        )
