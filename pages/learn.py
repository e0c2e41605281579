"""The home page: a lesson to handle, a lab, and the glossary."""

from pkgutil import resolve_name

import streamlit as st

from pages.server import warmup
from pages.ui import controls, display
from pages.ui.learn import onward

STEPS = {
    "bags": ("1 Bags", "bags:bags_and_labels"),
    "distances": ("2 Distances", "bags:distances"),
    "neighbors": ("3 Neighbors", "neighbors:references_and_citers"),
    "scores": ("4 Scores", "neighbors:counts_to_scores"),
    "metric": ("5 Metric", "shaping:show"),
    "measures": ("6 Measures", "measures:show"),
    "folds": ("7 Folds", "folds:show"),
    "lab": ("Lab", "lab:show"),
    "glossary": ("Glossary", "words:show"),
}

display.heading("Learn", "See how multi-instance multi-label learning works, by handling it.")
st.sidebar.caption("This set is for the other pages. The lesson has bags of its own.")
display.set_origin("lesson", "Made-up bags")
step = controls.tabs("step", {name: title for name, (title, _) in STEPS.items()})
# The first two steps need no scikit-learn, so the first screen does not wait for it.
if step not in ("bags", "distances"):
    warmup.everything()
resolve_name(f"pages.ui.learn.{STEPS[step][1]}")()
onward.show()
warmup.start(warmup.everything)
