import re
from pathlib import Path

import numpy as np
import pytest

from miml_core import compare

ROOT = Path(__file__).parents[1]
PAGES = [
    *sorted(ROOT.glob("*.md")),
    ROOT / "data" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


@pytest.mark.slow
def test_the_librarys_examples_run_and_say_what_is_true():
    names = {"__name__": "manual"}
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.S
    ):
        exec(example, names)
    why = names["why"]
    np.testing.assert_allclose(why.counts @ why.weights, why.scores)
    assert names["matching"].distance == pytest.approx(why.neighbors["distance"][0])
    assert names["moves"].distance == pytest.approx(1) and len(names["moves"].pairs()) == 4
    five_voters = compare(names["data"], ["citation-knn"], r=5, c=0, folds=3)["hamming_loss"]
    assert names["rows"]["hamming_loss"][3:6].tolist() == five_voters.tolist()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]
