"""Documents as bags of passages, each described by its words or by a sentence model."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_counts
from miml_core._runtime.progress import report
from miml_core.datasets.bags import Floats, unstack
from miml_core.datasets.dataset import Dataset, Presets
from miml_core.media.pretrained import pretrained
from miml_core.media.texts.documents import MOST_WORDS, count_words, cut_passages, term_of, words

_MOST_TERMS = 1000
_SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_MOST_TOKENS = 256
_BATCH = 32


def text_bags(texts: Sequence[str], generator: str, like: Dataset | None = None) -> dict[str, Any]:
    """The fields of a Dataset that a text generator decides."""
    # No passage is much longer than this, so too much text is refused before it is cut.
    fewest = sum(map(count_words, texts)) // MOST_WORDS
    check_counts(instances=fewest, features=_MOST_TERMS if generator == "tfidf" else 0)
    spans = tuple(map(cut_passages, texts))
    passages = [text[a:b] for text, own in zip(texts, spans, strict=True) for a, b in own.tolist()]
    if generator != "tfidf":
        instances, names = _meanings(passages)
    elif like is None:
        instances, names = _tf_idf(passages)
    else:
        instances, names = _in_terms_of(like, passages), list(like.feature_names)
    return {
        "bags": unstack(instances, np.array([len(own) for own in spans])),
        "feature_names": names,
        "passages": spans,
        "presets": Presets("unit", parameters={"metric": {"n_components": "labels"}}),
    }


def _terms(passages: Sequence[str]) -> tuple[list[list[str]], Counter[str]]:
    """Each passage's terms, and how often each spelling occurs."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    spellings: Counter[str] = Counter()
    terms = []
    for done, passage in enumerate(passages):
        if done % 500 == 0:
            report(f"Counting the words of {len(passages):,} passages", done / len(passages))
        own = [word[0].lower() for word in words(passage)]
        own = [word for word in own if word not in ENGLISH_STOP_WORDS]
        spellings.update(own)
        terms.append(list(map(term_of, own)))
    return terms, spellings


def _in_terms_of(like: Dataset, passages: Sequence[str]) -> Floats:
    """A set's weights hold each term's rarity, so nothing else needs to be stored for this."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    if like.texts is None or like.passages is None:
        raise MIMLError(f"{like.name} has lost its texts, so its terms cannot be weighed.")
    counter = TfidfVectorizer(
        analyzer=list,
        vocabulary=list(map(term_of, like.feature_names)),
        sublinear_tf=True,
        norm=None,
        use_idf=False,
    )
    own = [
        t[a:b]
        for t, spans in zip(like.texts, like.passages, strict=True)
        for a, b in spans.tolist()
    ]
    counts = counter.fit_transform(_terms(own)[0]).sum(axis=0)
    counts = np.asarray(counts).ravel()
    rarity = sum(bag.sum(axis=0) for bag in like.bags) / np.maximum(counts, 1)
    # A part of a set may lack a term altogether.
    rarity[counts == 0] = rarity.max()
    return counter.transform(_terms(passages)[0]).toarray() * rarity


def _tf_idf(passages: Sequence[str]) -> tuple[Floats, list[str]]:
    """A term is named by its commonest spelling. Like scaling, this sees all bags and no labels."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    terms, spellings = _terms(passages)
    if not spellings:
        raise MIMLError("The documents hold no words to count. Check that this is their text.")
    counter = TfidfVectorizer(analyzer=list, max_features=_MOST_TERMS, sublinear_tf=True, norm=None)
    weights = counter.fit_transform(terms)
    check_counts(instances=weights.shape[0], features=weights.shape[1])
    commonest = {term_of(word): word for word, _ in reversed(spellings.most_common())}
    return weights.toarray(), [commonest[term] for term in counter.get_feature_names_out()]


def _meanings(passages: Sequence[str]) -> tuple[Floats, list[str]]:
    """The mean of the sentence model's token vectors."""
    task = f"Reading {len(passages):,} passages with MiniLM"
    report(task, 0.0)
    model = pretrained("minilm", _SENTENCE_MODEL)
    tokenizer = pretrained("minilm", _SENTENCE_MODEL, "AutoTokenizer")
    import torch

    check_counts(instances=len(passages), features=model.config.hidden_size)
    instances = np.empty((len(passages), model.config.hidden_size))
    # Passages of like length share a batch, which then needs little padding.
    order = np.argsort([len(passage) for passage in passages], kind="stable")
    for start in range(0, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        tokens = tokenizer(
            [passages[row] for row in rows],
            padding=True,
            truncation=True,
            max_length=_MOST_TOKENS,
            return_tensors="pt",
        )
        with torch.inference_mode():
            is_token = tokens["attention_mask"][..., None]
            vectors = (model(**tokens).last_hidden_state * is_token).sum(1) / is_token.sum(1)
        instances[rows] = vectors.numpy()
        report(task, (start + len(rows)) / len(order))
    return instances, [f"MiniLM {number}" for number in range(1, instances.shape[1] + 1)]
