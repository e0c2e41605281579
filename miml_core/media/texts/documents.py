"""Documents: their words and terms, and the passages that they are cut into."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from miml_core.datasets.bags import Indices

# Chinese, Japanese and Thai put no spaces between words. A Han character stands for a word here,
# as do a run of one kind of kana, and a Thai or Lao letter with the next.
_HAN, _KANA, _THAI = "\u3400-\u9fff", "\u3041-\u30ff", "\u0e01-\u0eff"
_UNSPACED = _HAN + _KANA + _THAI
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_WORD = re.compile(
    rf"{_LETTER}{{2,}}(?:'{_LETTER}+)*|[{_HAN}]|[\u3041-\u309f]{{2,}}|[\u30a1-\u30ff]{{2,}}|[{_THAI}]{{2}}"
)
_TOKEN = re.compile(rf"([{_UNSPACED}]{{1,2}}[。！？，、」]*|[^\s{_UNSPACED}]+)\s*")
# A full stop after an initial or a title, such as Dr., ends no sentence.
_SENTENCE_END = re.compile(
    r"""(?<!^[A-Z])(?<!^[DMJS][rst])(?<!^Mrs)[.!?…。]["'”’)\]]*\s|[。！？]|\n\s*\n"""
)
_FEWEST_WORDS = 40
MOST_WORDS = 80
_FEWEST_WORDS_AT_THE_END = 15


def words(text: str, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
    """Find the words of two letters or more, and their like in scripts without spaces."""
    return _WORD.finditer(text, start, len(text) if end is None else end)


def count_words(text: str) -> int:
    """Count a text's words, in scripts without spaces too."""
    return len(text.split() if text.isascii() else _TOKEN.findall(text))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Return a lower-case word's stem by Porter's rules."""
    import snowballstemmer

    # A stemmer keeps state as it works, so threads cannot share one.
    return snowballstemmer.stemmer("porter").stemWord(word)


def term_of(word: str) -> str:
    """Return any word's stem, so that "Prices", "price" and "price's" count as one."""
    return stem(word.lower().removesuffix("'s"))


def cut_passages(text: str) -> Indices:
    """Cut a text at sentence ends into 40 to 80 words or so, and return each start and end."""
    spans: list[list[int]] = []
    count = 0
    for token in _TOKEN.finditer(text):
        if not count:
            spans.append([token.start(), 0])
        spans[-1][1] = token.end(1)
        count += 1
        if count >= MOST_WORDS or (count >= _FEWEST_WORDS and _SENTENCE_END.search(token[0])):
            count = 0
    if len(spans) > 1 and 0 < count < _FEWEST_WORDS_AT_THE_END:
        spans[-2:] = [[spans[-2][0], spans[-1][1]]]
    return np.array(spans or [[0, len(text)]], np.intp)
