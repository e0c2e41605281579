"""`miml stored`: what the dashboard's visitors keep on this machine."""

from argparse import Namespace

import pandas as pd

from miml_core._runtime.files import typed_path, visitors_dir
from miml_core._runtime.outputs import write_outputs
from miml_core.cli.output import show
from miml_core.views.writers.document import study_page
from miml_core.views.writers.text import plain_table
from miml_core.visitors.export import browser_name, exported, listing
from miml_core.visitors.storage import Storage
from miml_core.visitors.store import all_stores


def stored(arguments: Namespace) -> None:
    stores = all_stores(Storage(notes_use=False))
    rows = [row for store in stores for row in listing(store)]
    if not rows:
        show(f"Nothing is stored in {visitors_dir()}.")
        return
    show(f"Stored in {visitors_dir()}:\n\n{plain_table(pd.DataFrame(rows))}\n")
    if not arguments.export:
        show("To write it all out as files that can be opened or uploaded, add --export FOLDER.")
        return
    for store in stores:
        folder = typed_path(arguments.export) / browser_name(store)
        files = dict(exported(store))
        if store.study()["pins"]:
            files["study.html"] = study_page(store).encode()
        for name, content in files.items():
            folder.mkdir(parents=True, exist_ok=True)
            write_outputs({folder / name: content})
            show(f"Wrote {folder / name}")
