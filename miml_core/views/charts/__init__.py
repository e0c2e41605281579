"""Plotly figures, and the colors that all drawings share."""
