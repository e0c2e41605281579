"""The bags on a flat map under each distance."""

import numpy as np
import streamlit as st

from miml_core.explain import SideBySide, bag_maps
from pages.ui import controls, display, state
from pages.ui.neighbors.charts import bag_map


def show(view: SideBySide) -> None:
    data = view.data
    label = controls.label_choice("Color by", "color", data, width=240) or 0
    bags, maps = bag_maps(view)

    def open_bag(point: list[int]) -> None:
        state.put({"bag": data.bag_ids[point[0]], "pair": None})

    for column, (side, places) in zip(
        st.columns(len(maps), border=True), maps.items(), strict=True
    ):
        with column:
            st.markdown(f"**{side}**")
            figure = bag_map(data, bags, places, label, np.isin(bags, view.test))
            display.chart(figure, f"map-{side}", f"Bags by {side} distance", open_bag)
    sample = f" A seeded sample of {len(bags):,} bags is drawn." * (len(bags) < len(data))
    st.caption(
        "Click a point to open it; the larger ones are test bags. Multidimensional scaling keeps "
        f"large distances best, so near points need not be neighbors.{sample}"
    )
