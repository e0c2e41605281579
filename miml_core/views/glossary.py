"""What each word of the pages means, in one sentence."""

import tomllib
from functools import cache
from pathlib import Path

from miml_core.models.measures import MEASURES

_ANY_ENDING = "…"


@cache
def glossary() -> dict[str, dict[str, str]]:
    """The sentences by term, under the headings Ideas, Measures, Controls, Buttons and Columns."""
    parts: dict[str, dict[str, str]] = {}
    for file in sorted(Path(__file__).with_name("terms").glob("*.toml")):
        for heading, terms in tomllib.loads(file.read_text("utf-8")).items():
            parts.setdefault(heading, {}).update(terms)
    measures = {measure.title: measure.meaning for measure in MEASURES.values()}
    return parts | {"Measures": measures | parts["Measures"]}


@cache
def meanings() -> dict[str, str]:
    """By term in lower case, the longest first."""
    found = {term.lower(): text for part in glossary().values() for term, text in part.items()}
    return dict(sorted(found.items(), key=lambda entry: -len(entry[0])))


def meaning(title: str) -> str | None:
    """Of a title as a page shows it, in any letter case and with or without a measure's arrow."""
    term = title.lower().rstrip(" ↑↓")
    starts = (
        text
        for start, text in meanings().items()
        if start.endswith(_ANY_ENDING) and term.startswith(start[:-1])
    )
    return meanings().get(term) or next(starts, None)


def look_up(words: str = "") -> dict[str, dict[str, str]]:
    """The entries that contain `words`. With none, the ideas and measures."""
    wanted = words.strip().lower()
    found = {
        heading: {term: text for term, text in part.items() if wanted in f"{term} {text}".lower()}
        for heading, part in glossary().items()
        if wanted or heading in ("Ideas", "Measures")
    }
    return {heading: part for heading, part in found.items() if part}
