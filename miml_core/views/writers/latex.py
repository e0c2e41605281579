"""Tables for LaTeX, in which users' text prints as written."""

import pandas as pd

from miml_core._runtime.wording import BEST_MARK
from miml_core.views.blocks import Table, sentences

_MATH = {
    "±": "pm", "↑": "uparrow", "↓": "downarrow", "→": "rightarrow", "×": "times", "÷": "div",
    "≤": "leq", "≥": "geq", "✓": "surd", "✗": "times", "•": "bullet", "◦": "circ",
}  # fmt: skip
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # Bare, these would be read as arguments of the \\ that ends the row before.
        **{character: f"{{{character}}}" for character in "[]*"},
        **{character: f"$\\{name}$" for character, name in _MATH.items()},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "–": "--",
        "−": "$-$",
    }
)


def latex_text(text: str) -> str:
    """Give one line that LaTeX prints as written."""
    return " ".join(text.split()).translate(_LATEX)


def _cell(value: object) -> str:
    text = "" if pd.isna(value) else f"{value:.5g}" if isinstance(value, float) else str(value)
    before, star, after = text.rpartition(f" {BEST_MARK}")
    return (
        rf"\textbf{{{latex_text(before)}}} {latex_text(after)}".rstrip()
        if star
        else latex_text(text)
    )


def latex_table(table: Table, origin: str) -> str:
    """Write a table with its best in bold. One that is wider than the text is scaled to fit."""
    caption = f"{table.title}."
    if table.for_paper:
        table = table.for_paper()
        caption = f"{table.title}. {table.caption}"
    rows = [table.frame.columns, *table.frame.itertuples(index=False)]
    head, *body = (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    if table.has_total:
        body.insert(-1, r"\midrule")
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(sentences(caption, origin))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * (table.frame.shape[1] - 1)}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
            "",
        ]
    )
