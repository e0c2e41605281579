"""ARFF's grammar: declarations, quoting, and dense and sparse rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import at_place
from miml_core.io.names import quoted

_QUOTED = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}},"']|[^\s{{}},%"'][^\s{{}},%]*""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPING = str.maketrans(
    {"\\": "\\\\", "'": "\\'", '"': '\\"', "%": "\\%"}
    | {character: f"\\{letter}" for letter, character in _ESCAPES.items()}
)
MISSING = "?"


@dataclass(frozen=True, eq=False)
class Attribute:
    name: str
    kind: str
    values: list[str] = field(default_factory=list)
    """Those of a nominal attribute."""
    inner: list["Attribute"] = field(default_factory=list)
    """Those of a relational attribute."""

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving this attribute out."""
        return self.values[0] if self.values else "0" if self.kind == "numeric" else MISSING


def quote(text: str) -> str:
    return text if re.fullmatch(r"\w[\w.-]*", text, re.ASCII) else f"'{text.translate(_ESCAPING)}'"


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def tokenize(line: str) -> tuple[list[str], str]:
    """Split a line into its tokens, still quoted, and its comment."""
    tokens = _TOKEN.findall(line)
    comment = tokens.pop() if tokens and tokens[-1].startswith("%") else ""
    if "'" in tokens or '"' in tokens:
        raise MIMLError(
            "A quote is never closed. Close it, or copy the file again if it is cut off."
        )
    return tokens, comment


def read_header(lines: Iterator[tuple[int, str]]) -> tuple[list[Attribute], str]:
    """Read up to @data. Return the attributes, and the lines with comments and @relation."""
    outer: list[Attribute] = []
    comments = ""
    current = outer
    for number, line in lines:
        word = "".join(line.lower().split(maxsplit=1)[:1])
        if word.startswith(("%", "@relation")):
            comments += line.lstrip()
        elif word == "@data":
            _check(outer)
            return outer, comments
        elif word == "@end":
            current = outer
        elif word:
            with at_place(f"Line {number}"):
                attribute = _attribute(tokenize(line)[0])
            current.append(attribute)
            if attribute.kind == "relational":
                current = attribute.inner
    raise MIMLError("There is no @data line, so this is not a whole ARFF file. Copy it again.")


def _check(attributes: Sequence[Attribute]) -> None:
    relations = [attribute for attribute in attributes if attribute.kind == "relational"]
    if relations and (len(relations) > 1 or not relations[0].inner):
        raise MIMLError(
            "A multi-instance ARFF file has exactly one relational attribute, which lists the "
            "features. Declare the bags that way, or save a table with one row an instance as CSV."
        )
    for name, times in Counter(attribute.name for attribute in attributes).items():
        if times > 1:
            raise MIMLError(f"Two attributes are called {quoted(name)}. Rename one.")


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) < 3 or tokens[0].lower() != "@attribute":
        raise MIMLError(
            f"{quoted(' '.join(tokens))} is not an ARFF declaration. Write @attribute NAME TYPE, "
            "or start a comment with %."
        )
    name = _unquote(tokens[1])
    kind = tokens[2].lower()
    if kind == "{":
        values = [_unquote(token) for token in tokens[3:] if token not in (",", "}")]
        return Attribute(name, "nominal", values)
    return Attribute(name, "numeric" if kind in ("real", "integer") else kind)


def row_values(tokens: list[str], attributes: Sequence[Attribute]) -> list[str]:
    """List one value an attribute, from a dense or a sparse row."""
    if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:  # the row's weight
        tokens = tokens[:-3]
    words = [token for token in tokens if token != ","]
    if words[:1] != ["{"]:
        if len(words) != len(attributes):
            raise MIMLError(
                f"There are {len(words)} values where {len(attributes)} attributes are declared. "
                "Give each attribute one value."
            )
        return [*map(_unquote, words)]
    values = [attribute.omitted for attribute in attributes]
    indices = words[1:-1:2]
    given = words[2:-1:2]
    known = all(re.fullmatch(r"[0-9]{1,9}", at) and int(at) < len(values) for at in indices)
    if words[-1] != "}" or len(indices) != len(given) or not known:
        raise MIMLError(
            f"A sparse row must be {{index value, …}} with indices below {len(values)}. Correct it."
        )
    for index, value in zip(indices, given, strict=True):
        values[int(index)] = _unquote(value)
    return values
