"""Documents as bags of passages, each described by its words or by a sentence model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from sys import intern

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.parallel import in_threads
from miml_core._runtime.progress import report
from miml_core._runtime.threads import single_blas_thread
from miml_core.datasets.bags import Floats, Indices, unstack
from miml_core.datasets.dataset import Dataset, Presets
from miml_core.media.encoder import TextEncoder
from miml_core.media.texts.documents import MOST_WORDS, count_words, cut_passages, term_of, words

_MOST_TERMS = 1000


def text_bags(texts: Sequence[str], generator: str, like: Dataset | None) -> dict:
    """Make a Dataset's fields from a document per bag. With `like`, "tfidf" uses its terms."""
    # No passage is much longer than this, so too much text is refused before it is cut.
    fewest = sum(map(count_words, texts)) // MOST_WORDS
    check_counts(instances=fewest, features=_MOST_TERMS if generator == "tfidf" else 0)
    spans = tuple(map(cut_passages, texts))
    passages = _passages(texts, spans)
    if generator == "minilm":
        instances, names = _embeddings(passages)
    elif like is None:
        instances, names = _tf_idf(passages)
    else:
        instances, names = _tf_idf_like(like, passages), list(like.feature_names)
    return {
        "bags": unstack(instances, np.array(list(map(len, spans)))),
        "feature_names": names,
        "texts": tuple(texts),
        "passages": spans,
        "presets": Presets("unit", parameters={"metric": {"n_components": "labels"}}),
    }


def _passages(texts: Sequence[str], spans: Sequence[Indices]) -> list[str]:
    return [text[start:end] for text, rows in zip(texts, spans, strict=True) for start, end in rows]


def _content_words(passages: Sequence[str]) -> Iterator[list[str]]:
    """Yield each passage's words in lower case, without stop words."""
    for done, passage in enumerate(passages):
        if done % 500 == 0:
            report(f"Counting the words of {len(passages):,} passages", done / len(passages))
        lowered = (word[0].lower() for word in words(passage))
        # Interned, so that a large corpus holds each spelling once.
        yield [intern(word) for word in lowered if word not in ENGLISH_STOP_WORDS]


def _vectorizer(**parameters: object) -> TfidfVectorizer:
    """Make a vectorizer that counts the terms of lists of words."""
    return TfidfVectorizer(
        analyzer=partial(map, term_of), sublinear_tf=True, norm=None, **parameters
    )


def _tf_idf(passages: Sequence[str]) -> tuple[Floats, list[str]]:
    """Weigh the commonest terms, and name each by its commonest spelling."""
    word_lists = list(_content_words(passages))
    spellings = Counter(chain.from_iterable(word_lists))
    if not spellings:
        raise MIMLError("The documents hold no words to count. Check that this is their text.")
    vectorizer = _vectorizer(max_features=_MOST_TERMS)
    weights = vectorizer.fit_transform(word_lists)
    check_counts(instances=len(passages), features=weights.shape[1])
    commonest = {term_of(word): word for word, _ in reversed(spellings.most_common())}
    return weights.toarray(), [commonest[term] for term in vectorizer.get_feature_names_out()]


def _tf_idf_like(like: Dataset, passages: Sequence[str]) -> Floats:
    """Weigh the terms of `like`. Its own weights give away each term's inverse frequency."""
    if like.texts is None or like.passages is None:
        raise MIMLError(f"{like.name} has lost its texts, so its terms cannot be weighed.")
    vectorizer = _vectorizer(vocabulary=list(map(term_of, like.feature_names)), use_idf=False)
    counts = vectorizer.fit_transform(_content_words(_passages(like.texts, like.passages)))
    totals = np.ravel(counts.sum(axis=0))
    idf = sum(bag.sum(axis=0) for bag in like.bags) / np.maximum(totals, 1)
    idf[totals == 0] = idf.max()  # A part of a set may lack a term altogether.
    return vectorizer.transform(_content_words(passages)).toarray() * idf


def _embeddings(passages: Sequence[str]) -> tuple[Floats, list[str]]:
    """Describe each passage by the mean of the sentence model's token vectors."""
    encoder = TextEncoder.load()
    check_counts(instances=len(passages), features=encoder.n_features)
    works = [partial(encoder, passage) for passage in passages]
    with single_blas_thread():
        instances = in_threads(works, f"Reading {len(passages):,} passages with MiniLM")
    return np.array(instances), encoder.feature_names
