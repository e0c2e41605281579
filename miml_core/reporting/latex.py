"""Tables for LaTeX, in which users' text prints as written."""

from typing import Any

import pandas as pd

from miml_core.reporting.numbers import BEST_MARK

_MATH = {
    "±": "pm", "↑": "uparrow", "↓": "downarrow", "→": "rightarrow", "×": "times", "÷": "div",
    "≤": "leq", "≥": "geq", "✓": "surd", "✗": "times",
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
    """One line that LaTeX prints as written."""
    return " ".join(text.split()).translate(_LATEX)


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        value = "" if pd.isna(value) else f"{value:.5g}" if isinstance(value, float) else str(value)
    plain = value.removesuffix(f" {BEST_MARK}")
    return latex_text(plain) if plain == value else rf"\textbf{{{latex_text(plain)}}}"


def latex_table(table: pd.DataFrame, caption: str) -> str:
    """Any table, the best in bold. One that is wider than the text is scaled to fit."""
    rows = [table.columns, *table.itertuples(index=False)]
    head, *body = (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * (table.shape[1] - 1)}}}",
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
