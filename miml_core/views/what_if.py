"""Switching a bag's instances off, and asking which ones would change a label."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.keys import key_of
from miml_core._runtime.wording import counted, in_a_row
from miml_core.datasets import Bools
from miml_core.explain import Answer, Change, find_change, parse_instances
from miml_core.views.blocks import Cards, Text
from miml_core.views.cards.lights import Lights
from miml_core.views.cards.medium import Medium, switches
from miml_core.views.requests import WhatIfRequest

UNDONE = dict.fromkeys(("off", "off_page", "flip", "instance"))
"""The changes to an address that end all questions about one bag's instances."""
_MOST_NAMED = 20
Predicted = Mapping[str, tuple[Bools, Bools]]
"""By model, a bag's labels without the instances that are off, and with all of them."""


def instances_in_words(instances: Sequence[int]) -> str:
    """Name instances as in "instances 1 and 3", counting from 1."""
    if len(instances) > _MOST_NAMED:
        return counted(len(instances), "instance")
    numbers = in_a_row([str(instance + 1) for instance in instances])
    return f"instances {numbers}" if len(instances) > 1 else f"instance {numbers}"


@dataclass(frozen=True)
class WhatIf:
    """The questions that a request asks of one bag, and the models' answers.

    `models` gives those to ask by their titles, and may take long. `key` tells them from others.
    """

    request: WhatIfRequest
    medium: Medium
    bag: int
    models: Callable[[], Mapping[str, Answer]]
    key: str

    @cached_property
    def off(self) -> list[int]:
        """List the instances that are off. A page writes "8:1,3", which holds for bag 8 alone."""
        data = self.medium.data
        of_bag, _, typed = (self.request.without or "").rpartition(":")
        if of_bag not in ("", data.bag_ids[self.bag]):
            return []
        try:
            return parse_instances(typed, data.sizes[self.bag])
        except MIMLError as error:
            raise self.request.error("without", str(error)) from None

    @property
    def label(self) -> int | None:
        return self.request.label_in("flip", self.medium.data)

    def predicted(self) -> Predicted:
        instances = self.medium.data.bags[self.bag]
        versions = [np.delete(instances, self.off, axis=0), instances]
        return self.medium.workspace.cached(
            key_of(self.key, "without", self.bag, self.off),
            lambda: {title: tuple(model(versions)[1]) for title, model in self.models().items()},
        )

    def changes(self) -> dict[str, Change]:
        label, instances = self.label, self.medium.data.bags[self.bag]
        if label is None:
            return {}
        return self.medium.workspace.cached(
            key_of(self.key, "changes", self.bag, label),
            lambda: {
                title: find_change(model, instances, label)
                for title, model in self.models().items()
            },
        )

    def switch(self, instance: int) -> str:
        """Draw the switch of one instance, for an element with the attribute `state`."""
        return (
            f'<button class="switch" data-switch="{instance + 1}" '
            'title="Switch it off or on, to see what it does to the answer. One always stays on." '
            f'aria-label="Instance {instance + 1}" '
            f'aria-pressed="{str(instance not in self.off).lower()}"></button>'
        )

    @property
    def state(self) -> str:
        data, numbers = self.medium.data, [instance + 1 for instance in self.off]
        return switches("off", f"{data.bag_ids[self.bag]}:", numbers, int(data.sizes[self.bag]))

    def switches(self, visible: slice = slice(None)) -> Cards:
        instances = range(self.medium.data.sizes[self.bag])[visible]
        parts = partial(self.medium.parts, self.bag, instances, Lights({}, 0), self.switch)
        return Cards("switches", lambda: f"<div {self.state}>{parts()}</div>")

    def findings(self) -> Iterator[Text]:
        """Say for each model what would change the label, with a button that tries it."""
        data = self.medium.data
        for title, change in self.changes().items():
            label, action = data.shown_labels[change.label], None
            now, then = (
                ("predicted", "lost") if change.was_predicted else ("not predicted", "gained")
            )
            if change.removed is not None:
                note = f"The label {label} is {then} without {instances_in_words(change.removed)}."
                if not change.is_exact:
                    note += " That took a greedy search, so fewer may do."
                numbers = ",".join(str(instance + 1) for instance in change.removed)
                action = "Try it", {"off": f"{data.bag_ids[self.bag]}:{numbers}"}
            elif change.is_exact:
                note = f"The label {label} is {now}. No removal of instances changes that."
            else:
                note = (
                    f"The label {label} is {now}. A greedy search found no removal that changes "
                    "that, but one may exist."
                )
            yield Text(note, "finding", f"What would change it, {title}", f"{title}:", action)

    def verdict(self, now: Bools, before: Bools) -> str:
        """Draw a model's labels and its mistakes, and beside those what the labels were before."""
        was = f"<small>was</small>{self.medium.chips(before, self.medium.data.labels[self.bag])}"
        if (now == before).all():
            was = "<small>as before</small>"
        return self.medium.verdict(
            self.bag, now, f'<span class="before">{was}</span>' if self.off else ""
        )

    def in_words(self, predicted: Predicted) -> str:
        data = self.medium.data

        def named(labels: Bools) -> str:
            return "; ".join(np.compress(labels, data.shown_labels)) or "no label"

        lines = [f"True labels: {named(data.labels[self.bag])}."]
        for title, (now, before) in predicted.items():
            answer = f"it predicts {named(now)}"
            if self.off:
                answer = (
                    f"without {instances_in_words(self.off)} {answer}, and with all {named(before)}"
                )
            lines.append(f"{title}: {answer}.")
        return "\n".join(lines)

    def notes(self) -> list[str]:
        return [self.in_words(self.predicted()) if self.off else "", *map(str, self.findings())]
