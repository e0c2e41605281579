"""The one way from what was read to a Dataset: contents by bag, joined with facts by bag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import report
from miml_core.datasets.choices import BagGenerator
from miml_core.datasets.dataset import STAND_IN_LABEL, Dataset
from miml_core.datasets.events import labels_during
from miml_core.io.facts import Annotations, label_fields
from miml_core.io.gaps import without_gaps
from miml_core.io.names import folded, numbered, quoted
from miml_core.io.new_bags import feature_order, in_labels_of
from miml_core.io.options import option_name
from miml_core.io.request import ReadRequest
from miml_core.media.bagging import generated


@dataclass(frozen=True)
class Source:
    """The bags as they were read, without their labels.

    Attributes
    ----------
    contents
        By id, each bag's instances, or what `generator` makes them from. The instances are of
        (instances, features), or of (rows, columns, features) if they lie in a grid.
    extras
        More arguments for Dataset.
    """

    name: str
    contents: Mapping[str, Any]
    feature_names: Sequence[str] = ()
    generator: BagGenerator | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)


Parts = tuple[Source, Annotations]


def join(source: Source, annotations: Annotations, request: ReadRequest) -> Dataset:
    """Make the set."""
    like = request.like
    names = annotations.names or [STAND_IN_LABEL]
    report("Making the bags", 0.0)
    fields = {"name": source.name, "bag_ids": [*source.contents], **source.extras}
    if source.generator:
        contents = [*source.contents.values()]
        fields |= generated(contents, source.generator, like, request.for_generator)
    else:
        fields |= _instances(source, annotations.is_export, request)
    bags = {id_: annotations[id_] for id_ in fields["bag_ids"]}
    facts = bags.values()
    if any(bag.details for bag in facts):
        fields["details"] = [bag.details for bag in facts]
    if any(bag.group for bag in facts):
        fields["groups"] = [bags[id_].group or id_ for id_ in bags]
    by_person = [id_ for id_ in bags if bags[id_].by_person]
    data = Dataset(**fields, **label_fields(facts, names), by_person=by_person)
    # Without times for every labelled bag, some instances would pass for having no label.
    are_timed = {bag.events is not None for bag in facts if bag.labels is not None} == {True}
    if are_timed and data.windows:
        instance_labels = [
            labels_during(windows, bag.events or (), names)
            for windows, bag in zip(data.windows, facts, strict=True)
        ]
        data = replace(data, instance_labels=instance_labels)
    return with_groups_checked(in_labels_of(data, like) if like else data, request)


def _instances(source: Source, is_export: bool, request: ReadRequest) -> dict[str, Any]:
    """Give a Dataset's fields for bags that come with their features. None is copied needlessly."""
    like = request.like
    shapes = [bag.shape for bag in source.contents.values()]
    width = shapes[0][-1]
    names = source.feature_names or numbered(width, "f")
    bags = {
        id_: np.ascontiguousarray(bag).reshape(-1, width) for id_, bag in source.contents.items()
    }
    if like:
        order = feature_order(names, like)
        names = like.feature_names
        bags = {id_: bags[id_][:, order] for id_ in bags}
    kept = without_gaps(bags, names, is_export, request)
    fields = {"bag_ids": [*kept], "bags": [*kept.values()], "feature_names": names}
    if sum(map(len, kept.values())) < sum(map(len, bags.values())):
        return fields | {"instance_labels": None}
    if {*map(len, shapes)} == {3}:
        from miml_core.media.pictures.generator import grid_regions

        return fields | {"regions": [grid_regions(*shape[:2]) for shape in shapes]}
    return fields


def with_groups_checked(data: Dataset, request: ReadRequest) -> Dataset:
    """See to it that no format passes over the option."""
    if request.wants_no_groups:
        return replace(data, groups=None)
    named = request.group_column
    if named and not data.groups and folded(named) not in map(folded, request.ignore_columns or ()):
        raise MIMLError(
            f"There is no table with a column {quoted(named)} to take the groups from. Add one, "
            f"or omit {option_name('group_column')}."
        )
    return data
