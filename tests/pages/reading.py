"""Reading a page in AppTest, as a visitor would."""

import base64
import json
import re
from html import unescape

import numpy as np
import pytest
from bs4 import BeautifulSoup

from miml_core.views.glossary import meaning


def _html(proto):
    return json.loads(proto.json).get("html", "") if proto.json else proto.bytes.decode()


def markup(test):
    return "".join(_html(one.proto) for one in test.get("bidi_component"))


def traces(test, number=0):
    return json.loads(test.get("plotly_chart")[number].proto.spec)["data"]


def url(test):
    return {
        key: value if isinstance(value, str) else value[0]
        for key, value in test.query_params.items()
    }


def unexplained(test):
    """The controls, figures and columns that have no help."""
    kinds = "selectbox multiselect slider toggle number_input text_input button_group metric"
    kinds += " file_uploader"
    bare = [one.label for kind in kinds.split() for one in test.get(kind) if not one.proto.help]
    buttons = (one.proto for one in test.button)
    labels = [
        one.label.removeprefix(":small[").removesuffix("]") for one in buttons if not one.help
    ]
    labels += [one.proto.popover.label for one in test.get("popover")]
    bare += [label for label in labels if not meaning(label)]
    for frame in test.dataframe:
        columns = json.loads(frame.proto.columns)
        bare += [name for name in frame.value if not columns[name].get("help")]
    return bare


def button(test, label):
    return next(one for one in test.button if one.label.startswith(label))


def said(test):
    return " ".join(one.value for one in (*test.markdown, *test.caption))


def control(test, label):
    """By its label, since a widget's key changes whenever it is replaced."""
    kinds = test.selectbox, test.segmented_control, test.slider, test.multiselect, test.text_input
    return next(one for kind in kinds for one in kind if one.label == label)


def drawn(test, chart):
    """The traces of a chart, by the chart's key, with Plotly's packed arrays as lists."""

    def unpacked(part):
        if "bdata" not in part:
            return part
        shape = [int(n) for n in part.get("shape", "-1").split(",")]
        return np.frombuffer(base64.b64decode(part["bdata"]), part["dtype"]).reshape(shape).tolist()

    [found] = (one.proto for one in test.get("plotly_chart") if f"plot-{chart}-" in one.proto.id)
    return json.loads(found.spec, object_hook=unpacked)["data"]


def part(test, key):
    """The HTML of one of our own elements."""
    [found] = (one.proto for one in test.get("bidi_component") if one.proto.id.endswith(f"-{key}"))
    return _html(found)


def ids_in(html):
    return [unescape(one) for one in re.findall('class="id"[^>]*><bdi>#(.*?)<', html)]


def picks_in(html):
    """What a click on each of its cards would store."""
    return [json.loads(unescape(one)) for one in re.findall('data-pick="(.*?)"', html)]


def means(column):
    return column.str.split().str[0].astype(float).tolist()


def as_shown(values, digits=3):
    return pytest.approx(list(values), abs=0.5001 * 10**-digits)


def found(test, selector):
    """The elements of our own HTML that a CSS selector finds."""
    return BeautifulSoup(markup(test), "html.parser").select(selector)


def texts(test, selector):
    return [one.get_text() for one in found(test, selector)]


def pick(test, label, title):
    """Choose an option by the title that a visitor sees."""
    widget = control(test, label)
    if widget.type == "selectbox":
        return widget.select_index(widget.options.index(title)).run()
    return widget.set_value(title).run()


def go(test, **changes):
    """Change the address, as Back does, and as a click in our own HTML does. None drops a key."""
    merged = url(test) | changes
    test.query_params = {key: str(value) for key, value in merged.items() if value is not None}
    return test.run()


def follow(test, element):
    return go(test, **json.loads(element["data-pick"]))


def downloaded_by(test, label, number=0):
    """Click a download button, and give the name and the content of the file that comes."""
    buttons = [one for one in test.button if one.label in (label, f":small[{label}]")]
    downloads = buttons[number].click().run().session_state["session"].downloads
    name, attachment, _ = downloads.pop()
    content = attachment.make()
    return name, content.encode() if isinstance(content, str) else content


def noted(test):
    """All that the page says, its notices included."""
    return " ".join([said(test), *(one.value for one in (*test.info, *test.warning))]).replace(
        "\\", ""
    )
