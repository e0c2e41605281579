"""What two documents' passages have in common."""

from functools import lru_cache

from miml_core.datasets.dataset import Dataset
from miml_core.media.texts.documents import term_of, words

Span = tuple[int, int]


def shared_words(
    data: Dataset, first: tuple[int, int], second: tuple[int, int]
) -> tuple[list[Span], list[Span]]:
    """Find where two passages, each a bag and an instance, use the same terms.

    If the features are terms, only those count. Otherwise all words do but the commonest.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # the first page needs none

    texts, spans = data.texts or (), data.passages or ()
    both = [list(words(texts[bag], *spans[bag][n].tolist())) for bag, n in (first, second)]
    first_terms, second_terms = ({term_of(word[0]) for word in passage} for passage in both)
    shared, counted = first_terms & second_terms, _counted_terms(tuple(data.feature_names))
    if counted & (first_terms | second_terms):
        shared &= counted
    left, right = (
        [
            word.span()
            for word in passage
            if term_of(word[0]) in shared and word[0].lower() not in ENGLISH_STOP_WORDS
        ]
        for passage in both
    )
    return left, right


@lru_cache(maxsize=8)
def _counted_terms(names: tuple[str, ...]) -> frozenset[str]:
    """Give the terms that are features. One may be named by its stem or by a whole word."""
    return frozenset(names) | frozenset(map(term_of, filter(str.isalpha, names)))
