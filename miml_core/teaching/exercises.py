"""The lab's exercises, whose words are in lab.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Exercise:
    """`start` and `solution` are the lesson's states in which it begins and shows its `answer`."""

    name: str
    title: str
    minutes: int
    question: str
    answer: str
    start: str
    solution: str


_TABLES = tomllib.loads(Path(__file__).with_name("lab.toml").read_text("utf-8"))
EXERCISES = [Exercise(name, **table) for name, table in _TABLES.items()]
