import json
from collections import Counter

import numpy as np
import pytest

from miml_core import load_dataset
from miml_core.catalog import addresses, published
from miml_core.datasets.medium import headline
from miml_core.media.texts.documents import stem, words


def test_the_articles_fit_the_bags_and_change_no_result(downloaded):
    data, bare = downloaded("reuters"), published.load_reuters()
    assert (data.digest, data.bag_ids) == (bare.digest, bare.bag_ids)
    assert data.feature_names[:8] == ["reuter", "lt", "mln", "dlr", "ct", "year", "net", "pct"]
    assert all((bag[0] == bag[1:].sum(axis=0)).all() for bag in data.bags)
    files = addresses.REUTERS_ARTICLES.read().values()
    titles = {
        int(one["attrs"]["newid"]): one["title"] for file in files for one in json.loads(file)
    }
    for bag, number in enumerate((6871, 2925, 18938)):
        assert headline(data.texts[bag]).split()[0] == titles[number].split()[0]
    assert len(data.bag_notes) == 11

    # "lt" is the corpus's entity for "<", which the texts no longer hold.
    columns = [at for at, name in enumerate(data.feature_names) if name != "lt"]
    exact = []
    for text, spans, bag in zip(data.texts, data.passages, data.bags, strict=True):
        for (start, end), instance in zip(spans[1:], bag[1:], strict=True):
            counts = Counter(stem(word[0].lower()) for word in words(text, start, end))
            exact.append(
                [counts[data.feature_names[at].replace("'s", "'")] for at in columns]
                == [*instance[columns]]
            )
    assert np.mean(exact) > 0.88


def test_without_the_articles_it_loads_with_a_notice(downloaded, tmp_path, monkeypatch):
    whole = downloaded("reuters")
    (mirror := tmp_path / "older mirror").mkdir()
    for file in (addresses.REUTERS_BAGS, addresses.TEN_FOLDS):
        (mirror / file.name).write_bytes(file.path.read_bytes())
    monkeypatch.setenv("MIML_MIRROR", str(mirror))
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    for download in (True, False):
        with pytest.warns(UserWarning, match="without the articles"):
            data = load_dataset("reuters", download=download)
        assert data.digest == whole.digest and data.texts is None
