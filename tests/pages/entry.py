"""The app for AppTest, which has no timer. This script stands in for that while work is due."""

from concurrent.futures import wait

from app import main
from pages.ui import address, session

main(session.server())
if awaited := session.current().awaited:
    wait([job.future for job in awaited])
    address.rerun()
