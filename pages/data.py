"""The Data page."""

from pages.ui import controls, display, selection, sets
from pages.ui.data import audit, export, overview, own_sets, upload

display.heading("Data", "What is in the chosen set, the sets that you can download, and your own.")
views = {
    "overview": "Overview",
    "audit": "Doubtful labels",
    "catalog": "Catalog",
    "upload": "Bring your own",
    "export": "New bags and export",
}
match controls.tabs("data_view", views):
    case "overview":
        overview.show(selection.dataset())
    case "audit":
        audit.show()
    case "catalog":
        sets.show_catalog()
    case "upload":
        own_sets.show()
        upload.show()
    case "export":
        export.show(selection.dataset())
