"""The home page: the lesson, which runs in the browser and writes its own address."""

import streamlit as st

from pages.ui import display, learn

display.heading("Learn", "See how multi-instance multi-label learning works, by handling it.")
st.sidebar.caption("The lesson's two steps on real data show this set, as do the other pages.")
learn.show()
