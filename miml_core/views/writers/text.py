"""Blocks as text for a terminal, or as Markdown. Charts are left out."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from miml_core.views.blocks import Block, Cards, Heading, Table, Text

_FIRST_ROWS = 20
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]|~$]|<(?! )|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def plain_table(table: pd.DataFrame) -> str:
    rows = [list(map(str, row)) for row in [table.columns, *table.astype(object).fillna("").values]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown_text(text: object) -> str:
    """Give one line that Markdown shows as it is."""
    line = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(str(text).split()))
    # At the start of a line or of a list's item, these would begin a heading, a quote or a list.
    return re.sub(r"^(\d*)([#>]|[-+.)](?= ))", r"\1\\\2", line)


def markdown_table(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.values]
    return "\n".join(f"| {' | '.join(map(markdown_text, row))} |" for row in rows)


def as_text(blocks: Iterable[Block], markdown: bool = False) -> str:
    """Write blocks as paragraphs. A heading under which nothing can be written is left out."""
    paragraphs, heading = [], None
    for block in blocks:
        if isinstance(block, Heading):
            heading = block
        elif written := list(filter(None, _paragraphs(block, markdown))):
            if heading:
                paragraphs.append(
                    f"## {markdown_text(heading.title)}" if markdown else heading.title
                )
                paragraphs += _paragraphs(Text(heading.caption), markdown)
            paragraphs, heading = paragraphs + written, None
    return "\n\n".join(filter(None, paragraphs))


def _paragraphs(block: Block, markdown: bool) -> Iterator[str]:
    line = markdown_text if markdown else str
    match block:
        case Text():
            yield line(block)
        case Table(frame) if len(frame):
            shown = frame[:_FIRST_ROWS] if block.is_cut else frame
            yield markdown_table(shown) if markdown else plain_table(shown)
            if len(shown) < len(frame):
                yield f"and {len(frame) - len(shown):,} more; --html or --csv gives all."
            yield line(block.caption)
        case Cards() if block.instead:
            yield from _paragraphs(block.instead(), markdown)
