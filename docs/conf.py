"""Sphinx's settings. `make docs` builds the site from the Markdown files and from the source."""

from sphinx.application import Sphinx

import miml_core

project = html_title = "MIML Explorer"
release = miml_core.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinxarg.ext"]
include_patterns = ["README.md", "CHANGELOG.md", "data/README.md", "docs/*.md", "docs/site/*.rst"]
root_doc = "README"
myst_heading_anchors = 3
smartquotes = False  # They would turn a flag's two hyphens into a dash.
default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"
add_module_names = False
html_theme = "furo"
html_show_copyright = html_show_sphinx = html_copy_source = False

CONTENTS = {
    "Guides": "own-data parameters teaching site/lesson own-method labelling",
    "Reference": "formats datasets algorithms neighbors results performance serving reports "
    "command-line site/command library site/library",
    "Project": "../CHANGELOG development ../data/README",
}


def add_contents(_: Sphinx, name: str, source: list[str]) -> None:
    """Hang the site's menu on the README, which thus stays plain Markdown in the repository."""
    if name == root_doc:
        for caption, pages in CONTENTS.items():
            entries = "\n".join(f"docs/{page}" for page in pages.split())
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"


def is_skipped(_: Sphinx, what: str, name: str, *rest: object) -> bool | None:
    """Leave out the methods that scikit-learn adds to route metadata."""
    return name.endswith("_request") or None


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
    app.connect("autodoc-skip-member", is_skipped)
