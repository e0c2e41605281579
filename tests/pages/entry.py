"""The app for AppTest, which has no timer. This script stands in for that while work is due."""

import time

import streamlit as st

from app import main
from pages.ui import activity, session

main(session.server())
running = session.board().running(session.browser())
while session.current().awaited and st.session_state["follows_work"]:
    activity.redraw_if_due(running)
    time.sleep(0.02)
