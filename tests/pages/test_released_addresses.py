"""Addresses copied from a release open the view that they opened there."""

from urllib.parse import parse_qsl

import pytest

from tests.pages.reading import markup, url

PROTOCOL = "dataset=earth&scaling=minmax&distance=maximal&folds=2&seed=3&sample=120"
ADDRESSES = {
    "learn?step=distances&toy_kind=minimal&toy_outlier=4.0": ["distance=minimal", "5.97"],
    "learn?step=neighbors&toy_bag=3&toy_r=2&toy_c=7": ["References r=2", "Citers c=7"],
    "learn?step=bags&toy_reveal=true": ["never sees=True"],
    "learn?step=metric&toy_noise=5.0": ["Noise=5.0"],
    "data?label=forest&gallery=1": ["Label=forest"],
    "data?data_view=export&format=arff&generator=slic": ["Format=arff", "generator=slic"],
    "data?data_view=catalog": ["View=catalog"],
    "sweep?algorithm=citation-knn&r_range=3,9&c_range=1,5&r_step=3&c_step=4&learned=true&bands=true"
    "&measure=coverage&heat=1&r=6&c=5": [
        "--grid metric=euclidean,learned --grid r=3,6,9 --grid c=1,5",
        "r = 6, c = 5",
        "Distance=1",
        "Measure=coverage",
        "spread over folds=True",
    ],
    "sweep?miml-knn.count_twice=true": ["miml-knn.count_twice=True"],
    "compare?algorithms=mimlsvm,citation-knn+metric&mimlsvm.C=5&citation-knn.r=3&metric.n_centers=2"
    "&editing=metric&more=true&baseline=mimlsvm&measure=micro_f1": [
        "mimlsvm.C=5.0",
        "citation-knn.r=3",
        "metric.n_centers=2",
        "of=metric",
        "Macro F1",
        "Against=mimlsvm",
        "Measure=micro_f1",
    ],
    "compare?compare_view=labels&baseline=citation-knn&rival=miml-knn%2Bmetric": [
        "First=citation-knn",
        "Second=miml-knn+metric",
    ],
    "neighbors?algorithm=citation-knn&r=3&c=4&fold=2&order=missed&side=Euclidean"
    "&label=forest&shuffle=2&page=0": [
        "References r=3",
        "Citers c=4",
        "Test on=2",
        "Show=missed",
        "Under=Euclidean",
        "Label=forest",
    ],
    "neighbors?view=map&color=ice": ["Color by=ice"],
    "metric?metric.n_components=3&metric.max_iter=4&metric.orthonormal=true&iteration=2"
    "&shows=patches&color=ice": [
        "keeps 3 of",
        "Iterations=4",
        "Orthonormalize=True",
        "start)=2",
        "Label=ice",
    ],
    "papers?result=keywords": ["Of 20 keywords"],
}


@pytest.mark.parametrize("address", ADDRESSES, ids=lambda address: address[:30])
def test_a_released_address(visit, address, tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    page, query = address.split("?")
    test = visit(page, **dict(parse_qsl(f"{PROTOCOL}&{query}")))
    assert not test.warning and not test.error
    assert url(test).items() >= dict(parse_qsl(PROTOCOL)).items()
    controls = (*test.selectbox, *test.slider, *test.toggle, *test.segmented_control)
    controls += tuple(test.number_input)
    said = [f"{one.label}={one.value}" for one in controls] + [markup(test)]
    said += [one.value for one in (*test.markdown, *test.caption, *test.code)]
    said += [" ".join(one.value.columns) for one in test.dataframe]
    assert not [part for part in ADDRESSES[address] if part not in "\n".join(said)]
    assert "120 bags" in test.sidebar.caption[0].value
