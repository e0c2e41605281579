"""Print each figure beside its target, as a Markdown table. The status is 1 if one is missed."""

import argparse
import sys

from benchmarks.browser import browser
from benchmarks.classroom import classroom
from benchmarks.encoders import encoders
from benchmarks.library import compilers, maxsim, papers, wide_bags
from benchmarks.reading import reading
from benchmarks.scale import learning, memory
from benchmarks.stopping import stopping

_ALL = (
    wide_bags,
    maxsim,
    memory,
    learning,
    compilers,
    papers,
    encoders,
    reading,
    browser,
    stopping,
    classroom,
)
GROUPS = {group.__name__: group for group in _ALL}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    names = parser.parse_args().only
    print("| What | Measured | Target | |\n| --- | --- | --- | --- |")
    missed = False
    for name in names:
        for figure in GROUPS[name]():
            print(figure.row(), flush=True)
            missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
