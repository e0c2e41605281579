import doctest
import inspect
import re

import pytest

import miml_core


@pytest.mark.parametrize("name", miml_core.__all__)
def test_a_public_name_documents_its_arguments_and_has_an_example_that_runs(name):
    public = getattr(miml_core, name)
    if name != "MIMLError":
        arguments = inspect.signature(public).parameters.keys() - {
            "name",
            "default",
            "follows_protocol",
        }
        assert not [one for one in arguments if not re.search(rf"\b{one}\b", public.__doc__)]
    example = doctest.DocTestParser().get_doctest(public.__doc__, {name: public}, name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted and not failed
