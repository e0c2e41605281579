"""Plotly figures. They take tidy results and know nothing of Streamlit."""
