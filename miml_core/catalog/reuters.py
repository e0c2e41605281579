"""The articles, terms and passages behind Reuters' bags, which come as bare counts.

They are recovered from Reuters-21578 by matching: columns with terms, and bags with articles, each
in turn improving the other. docs/datasets.md says how well that works.
"""

import html
import json
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from miml_core._runtime.progress import report
from miml_core.catalog.addresses import REUTERS_ARTICLES
from miml_core.catalog.derived_sets import derived
from miml_core.datasets.bags import Bools, Floats, Indices
from miml_core.datasets.dataset import Dataset
from miml_core.media.texts.documents import stem

_TASK = "Recovering the Reuters articles"
_WORD = re.compile(r"[a-z][a-z']+")
_CANDIDATE_TERMS = 900
_ROUNDS = 4
_SURE_OVERLAP = 0.8


class _Article(NamedTuple):
    """A story. Its `text` keeps its entities, as the bags' makers took "&lt;" for a word."""

    text: str
    labels: tuple[bool, ...]
    terms: list[str]


_NO_ARTICLE = _Article("(a bag without terms)", (), ["", "", ""])
_DOUBTFUL = (
    "Doubtful text: this article, the closest, shares only {:.0%} of its terms with the bag."
)
_EMPTY = (
    "Empty: this bag has none of the terms. That puts it equally near to all others, and so makes "
    "it a hub."
)


def with_articles(data: Dataset) -> Dataset:
    """Add the terms, texts and passages to the bare set. They are recovered at the first use."""
    recovered = derived("reuters-articles", lambda: _recover(data))
    fields = "feature_names", "texts", "passages", "bag_notes"
    return replace(data, **{field: getattr(recovered, field) for field in fields})


def _articles(data: Dataset) -> list[_Article]:
    """Read the corpus's stories that have any of the set's labels."""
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
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.metrics.pairwise import cosine_similarity

    report(_TASK, 0.0)
    articles = _articles(data)
    frequency = Counter(term for article in articles for term in dict.fromkeys(article.terms))
    candidates = [term for term, _ in frequency.most_common(_CANDIDATE_TERMS)]
    vectorizer = CountVectorizer(analyzer=list, vocabulary=candidates, dtype=bool)
    in_articles = vectorizer.transform(article.terms for article in articles).toarray()
    topics = np.array([article.labels for article in articles])
    # A bag's first instance is the sum of its passages, and so has all the article's terms.
    in_bags = np.array([bag[0] > 0 for bag in data.bags])

    # At first, a column's term is the one that occurs equally often under each label.
    costs = cdist(_profiles(in_bags, data.labels), _profiles(in_articles, topics), "sqeuclidean")
    for done in range(_ROUNDS):
        report(_TASK, 0.4 + 0.1 * done)
        _, terms = linear_sum_assignment(costs)
        sources, overlaps = _best_articles(in_bags, data.labels, in_articles[:, terms], topics)
        # Then it is the one that goes with it in the better half of the matches.
        is_sure = overlaps >= np.median(overlaps)
        pair = in_bags[is_sure], in_articles[sources[is_sure]]
        costs = -cosine_similarity(*((present - present.mean(axis=0)).T for present in pair))

    report(_TASK, 0.8)
    columns = {candidates[term]: column for column, term in enumerate(terms)}
    has_terms = list(map(any, in_bags))
    matches = [
        articles[source] if has_terms[bag] else _NO_ARTICLE for bag, source in enumerate(sources)
    ]
    return replace(
        data,
        # The makers kept possessives apart, and the stem of "company's" is "company'".
        feature_names=[f"{term}s" if term.endswith("'") else term for term in columns],
        texts=[html.unescape(article.text) for article in matches],
        passages=list(map(partial(_passages, columns), matches, data.bags)),
        bag_notes={
            bag: _DOUBTFUL.format(overlap) if has_terms[bag] else _EMPTY
            for bag, overlap in enumerate(overlaps)
            if overlap < _SURE_OVERLAP
        },
    )


def _profiles(has_term: Bools, labels: Bools) -> Floats:
    """Describe each term by the root of its frequency under each label."""
    return np.sqrt(has_term.T @ labels.astype(float) / labels.sum(axis=0))


def _best_articles(
    in_bags: Bools, labels: Bools, in_articles: Bools, topics: Bools
) -> tuple[Indices, Floats]:
    """Find for each bag the article with its labels and the highest Jaccard overlap of terms."""
    sources, overlaps = np.zeros(len(labels), np.intp), np.zeros(len(labels))
    for label_set in np.unique(labels, axis=0):
        bags = (labels == label_set).all(axis=1)
        articles = np.flatnonzero((topics == label_set).all(axis=1))
        first, second = in_bags[bags].astype(np.float32), in_articles[articles]
        both = first @ second.T
        shares = both / np.maximum(first.sum(axis=1)[:, None] + second.sum(axis=1) - both, 1)
        sources[bags], overlaps[bags] = articles[shares.argmax(axis=1)], shares.max(axis=1)
    return sources, overlaps


def _passages(columns: dict[str, int], article: _Article, bag: Floats) -> Indices:
    """Span the whole text, and then for each other instance the words closest to its counts."""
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
    return np.array([[len(html.unescape(text[:edge])) for edge in span] for span in spans])


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span to the spaces around it, so that no entity is cut."""
    lead, tail = re.split(r"\s", text[:start])[-1], re.split(r"\s", text[end:])[0]
    return start - len(lead), end + len(tail)
