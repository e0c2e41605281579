"""The floor for a first view: a Streamlit app that only draws six panels like Sweep's."""

import numpy as np
import streamlit as st
from plotly.subplots import make_subplots

figure = make_subplots(2, 3).update_layout(height=560)
for panel, curves in enumerate(np.random.default_rng(0).random((6, 5, 11))):
    row, column = divmod(panel, 3)
    for number, curve in enumerate(curves):
        figure.add_scatter(
            y=curve, name=f"r = {number}", showlegend=panel == 0, row=row + 1, col=column + 1
        )
st.set_page_config(layout="wide")
st.plotly_chart(figure)
