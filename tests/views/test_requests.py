"""A request and its command line are two spellings of one thing."""

from dataclasses import replace

import pytest

from miml_core.cli.parser import build_parser
from miml_core.cli.viewing import request_of
from miml_core.views.options import switch
from miml_core.views.requests import REQUESTS, SweepRequest

# What is typed for each field that takes neither any text nor a number. None is a default.
TYPED = {
    "scaling": ["MinMax"],
    "distance": ["maximal"],
    "folds": ["My folds.csv"],
    "split": ["grouped"],
    "parameters": ["mimlsvm.gamma=1e-7", "metric.orthonormal=true", "metric.n_components=all"],
    "algorithms": ["ML-kNN+tuned, miml-knn+metric"],
    "algorithm": ["citation-knn"],
    "against": ["ml-knn+tuned"],
    "first": ["miml-knn+metric"],
    "second": ["label-prior"],
    "grid": ["k=3, 5", "metric.n_centers=1,2"],
    "measure": ["hamming_loss"],
    "left": ["nca,distance=maximal"],
    "right": ["scaling=unit,generator=grid-3"],
    "precision": ["95%"],
    "only": ["scene,corel"],
    "show": ["-1", "a, b"],
}


def read_back(request):
    return request_of(build_parser(for_files=True).parse_args(request.words()))


def typed_for(name, option):
    if option.parse is switch:
        return ["true"]
    return TYPED.get(name, ["-Ann's, =bag"] if option.parse is str else ["3"])


@pytest.mark.parametrize("command", REQUESTS)
def test_a_request_survives_its_command_line(command):
    kind = REQUESTS[command]
    data = () if command == "reproduce" else ("my set.csv", "b.csv", '--label-columns="a,b",c')
    texts = {name: typed_for(name, option) for name, option in kind.options().items()}
    plain, full = kind(data=data), kind.parse(texts, data=data)
    assert plain.words() == [command, *data] and full.texts().keys() == texts.keys()
    assert (read_back(plain), read_back(full)) == (plain, full)


@pytest.mark.parametrize("change", [{"bands": False}, {"seed": 0}, {"c": (0,)}, {"folds": 10}])
def test_a_zero_or_a_no_is_not_taken_for_the_default(change):
    request = replace(SweepRequest(data=("outfits",)), **change)
    assert read_back(request) == request
