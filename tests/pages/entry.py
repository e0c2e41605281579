"""The app for AppTest, which has no timer. This script stands in for that while work is due."""

import time
from collections import defaultdict

import streamlit as st

from app import main
from pages.ui import activity, work
from pages.ui.server import visitor

st.session_state["_downloads"] = defaultdict(list)
main(st.session_state["_server"])
running = visitor.board().running(visitor.tab().browser)
while work.drawn() and st.session_state["follows_work"]:
    activity.redraw_if_due(running)
    time.sleep(0.02)
