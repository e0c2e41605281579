"""Every public name has a numpydoc docstring, whose examples run."""

import doctest
import inspect

import pytest
from numpydoc.validate import validate

import miml_core

# A summary stands on the opening line, and needs no extension and no "See Also".
IGNORED = {"GL01", "ES01", "SA01"}


def methods_of(public):
    """List the public methods that a class defines, without those that scikit-learn adds."""
    names = vars(public) if inspect.isclass(public) else ()
    return [
        name
        for name in names
        if inspect.isroutine(getattr(public, name))
        and not (name.startswith("_") or name.endswith("_request"))
    ]


def faults(name, ignored):
    errors = validate(f"miml_core.{name}")["errors"]
    return [f"{name}: {code} {message}" for code, message in errors if code not in ignored]


@pytest.mark.parametrize("name", miml_core.__all__)
def test_the_docstrings_are_valid(name):
    errors = faults(name, IGNORED)
    for method in methods_of(getattr(miml_core, name)):
        errors += faults(f"{name}.{method}", IGNORED | {"EX01"})
    assert not errors


@pytest.mark.parametrize("name", miml_core.__all__)
def test_the_examples_run(name):
    public = getattr(miml_core, name)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for example in doctest.DocTestFinder().find(public, name, globs={name: public}):
        runner.run(example)
    assert runner.tries and not runner.failures
