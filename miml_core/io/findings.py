"""The list in which `new_bags.fitted_to` hands its notices back."""

from miml_core.io.options import ReadOptions


class Findings:
    def __init__(self, options: ReadOptions) -> None:
        self.notices: list[str] = []
