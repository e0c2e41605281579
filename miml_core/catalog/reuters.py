"""The articles, terms and passages behind Reuters' bags, which come as bare counts.

They are recovered from Reuters-21578 by matching: columns with terms, and bags with articles, each
in turn improving the other. docs/datasets.md says how well that works.
"""

import html
import json
import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import scipy  # loads its parts on first use

from miml_core._runtime.progress import report
from miml_core.catalog.addresses import REUTERS_ARTICLES
from miml_core.catalog.derived_sets import derived
from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.datasets.dataset import Dataset
from miml_core.media.texts.documents import stem

_TASK = "Recovering the Reuters articles"
_WORD = re.compile(r"[a-z][a-z']+")
_CANDIDATE_TERMS = 900
_ROUNDS = 3
_SURE_OVERLAP = 0.8


@dataclass(frozen=True)
class _Article:
    """`text` still has its entities, since the makers of the bags took "&lt;" for the word "lt"."""

    text: str
    labels: tuple[bool, ...]
    terms: list[str]


_NO_ARTICLE = _Article("(a bag without terms)", (), ["", "", ""])
_EMPTY = (
    "Empty: this bag has none of the terms. That puts it equally near to all others, and so makes "
    "it a hub."
)


def with_articles(data: Dataset) -> Dataset:
    found = derived("reuters-articles", lambda: _recover(data))
    recovered = ("feature_names", "texts", "passages", "bag_notes")
    return replace(data, **{field: getattr(found, field) for field in recovered})


def _articles(data: Dataset) -> list[_Article]:
    articles = []
    for _, content in sorted(REUTERS_ARTICLES.read().items()):
        for story in json.loads(content):
            labels = tuple(name in story["topics"] for name in data.label_names)
            if any(labels):
                # An indent starts a paragraph; the other line breaks only wrap.
                paragraphs = [story["title"], *re.sub(r"&#\d+;", "", story["body"]).split("\n ")]
                text = "\n".join(" ".join(part.split()) for part in paragraphs if part.strip())
                terms = list(map(stem, _WORD.findall(text.lower())))
                articles.append(_Article(text, labels, terms))
    return articles


def _recover(data: Dataset) -> Dataset:
    report(_TASK, 0.0)
    articles = _articles(data)
    frequency = Counter(term for one in articles for term in dict.fromkeys(one.terms))
    place = {term: at for at, (term, _) in enumerate(frequency.most_common(_CANDIDATE_TERMS))}
    counts = np.zeros((len(articles), len(place)), np.float32)
    for row, article in zip(counts, articles, strict=True):
        np.add.at(row, [place[term] for term in article.terms if term in place], 1)
    topics = np.array([one.labels for one in articles])
    # A bag's first instance is the sum of its passages, and so has all the article's terms.
    totals = np.array([bag[0] for bag in data.bags])

    chosen = _terms_by_label(totals > 0, data.labels, counts > 0, topics)
    for done in range(_ROUNDS):
        report(_TASK, 0.4 + 0.1 * done)
        source, overlap = _best_articles(totals > 0, data.labels, counts[:, chosen] > 0, topics)
        sure = overlap >= np.median(overlap)
        chosen = _terms_by_correlation(totals[sure] > 0, counts[source[sure]] > 0)
    source, overlap = _best_articles(totals > 0, data.labels, counts[:, chosen] > 0, topics)

    report(_TASK, 0.8)
    names = np.array(list(place))[chosen].tolist()
    columns = {term: column for column, term in enumerate(names)}
    own = [
        articles[at] if terms.any() else _NO_ARTICLE
        for at, terms in zip(source, totals, strict=True)
    ]
    return replace(
        data,
        # The makers kept possessives apart, and the stem of "company's" is "company'".
        feature_names=[name + "s" * name.endswith("'") for name in names],
        texts=[html.unescape(one.text) for one in own],
        passages=[_passages(one, bag, columns) for one, bag in zip(own, data.bags, strict=True)],
        bag_notes={
            int(bag): f"Doubtful text: this article, the closest, shares only {overlap[bag]:.0%} "
            "of its terms with the bag."
            if totals[bag].any()
            else _EMPTY
            for bag in np.flatnonzero(overlap < _SURE_OVERLAP)
        },
    )


def _terms_by_label(in_bags: Bools, labels: Bools, in_articles: Bools, topics: Bools) -> Indices:
    """Each column's term, by how often the two occur under each label."""
    columns, terms = (
        np.sqrt(present.T.astype(np.float32) @ own.astype(np.float32) / own.sum(axis=0))
        for present, own in ((in_bags, labels), (in_articles, topics))
    )
    return scipy.optimize.linear_sum_assignment(((columns[:, None] - terms) ** 2).sum(axis=2))[1]


def _terms_by_correlation(in_bags: Bools, in_articles: Bools) -> Indices:
    columns, terms = (present - present.mean(axis=0) for present in (in_bags, in_articles))
    lengths = np.outer(np.linalg.norm(columns, axis=0), np.linalg.norm(terms, axis=0))
    return scipy.optimize.linear_sum_assignment(
        columns.T @ terms / np.maximum(lengths, 1e-9), maximize=True
    )[1]


def _best_articles(
    in_bags: Bools, labels: Bools, in_articles: Bools, topics: Bools
) -> tuple[Indices, Floats]:
    """For each bag, the article with its labels and the highest Jaccard overlap of terms."""
    source, overlap = np.zeros(len(labels), np.intp), np.zeros(len(labels))
    for label_set in np.unique(labels, axis=0):
        bags, articles = (
            np.flatnonzero((own == label_set).all(axis=1)) for own in (labels, topics)
        )
        first, second = in_bags[bags].astype(np.float32), in_articles[articles].astype(np.float32)
        both = first @ second.T
        shares = both / np.maximum(first.sum(axis=1)[:, None] + second.sum(axis=1) - both, 1)
        source[bags], overlap[bags] = articles[shares.argmax(axis=1)], shares.max(axis=1)
    return source, overlap


def _passages(article: _Article, bag: Floats, columns: dict[str, int]) -> Indices:
    """The whole text, and then for each other instance the run of words closest to its counts."""
    text = article.text
    counted = [
        (word.span(), columns[term])
        for word, term in zip(_WORD.finditer(text.lower()), article.terms, strict=True)
        if term in columns
    ]
    # Only these columns differ from one run to another.
    used, codes = np.unique([column for _, column in counted], return_inverse=True)
    before = np.vstack([np.zeros(len(used)), np.eye(len(used))[codes].cumsum(axis=0)])
    spans = [(0, len(text))]
    for instance in bag[1:]:
        length = min(int(instance.sum()), len(counted))
        if not length:
            spans.append((len(text), len(text)))
            continue
        gaps = abs(before[length:] - before[:-length] - instance[used.astype(int)]).sum(axis=1)
        first = int(gaps.argmin())
        spans.append(_whole_words(text, counted[first][0][0], counted[first + length - 1][0][1]))
    return np.array([[len(html.unescape(text[:at])) for at in span] for span in spans])


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widened to the spaces around, so that no entity is cut."""
    lead, tail = re.split(r"\s", text[:start])[-1], re.split(r"\s", text[end:])[0]
    return start - len(lead), end + len(tail)
