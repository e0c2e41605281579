"""The Predict page."""

import streamlit as st

from pages.ui import display, sidebar
from pages.ui.data import audit
from pages.ui.predict import answers, model, new_bags

display.heading("Predict", "Learn from the chosen set's labelled bags, and label new ones.")
data, experiment = sidebar.dataset(), sidebar.experiment(leaves_out=False)
first = st.container(key="caution")
with st.container(horizontal=True, vertical_alignment="bottom"):
    entry = model.choose(experiment)
    source = new_bags.choose(data)
    model.save_button(data, experiment, entry)
if audit.changed_labels(data):
    st.caption(
        "Your changes under Data, Doubtful labels count only once you keep them as a new set."
    )
model.quality(experiment, entry)
answers.show(*new_bags.to_label(source, data, experiment), entry, source, first)
