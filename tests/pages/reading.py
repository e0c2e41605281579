"""Reading a page in AppTest, as a visitor would."""

import base64
import json
import re
import shlex
from html import unescape
from urllib.parse import parse_qsl

import numpy as np
import pytest
from bs4 import BeautifulSoup
from plotly.graph_objects import Figure

from miml_core.views.glossary import meaning
from pages.server.jobs import Hold
from pages.ui.navigation import script

STOPPED = Hold(0.0, was_stopped=True)


def _html(proto):
    return json.loads(proto.json).get("html", "") if proto.json else proto.bytes.decode()


def markup(test):
    return "".join(_html(element.proto) for element in test.get("bidi_component"))


def url(test):
    return {
        key: value if isinstance(value, str) else value[0]
        for key, value in test.query_params.items()
    }


def unexplained(test):
    """The controls, figures and columns that have no help."""
    kinds = "selectbox multiselect slider toggle number_input text_input button_group metric"
    kinds += " file_uploader"
    bare = [
        element.label
        for kind in kinds.split()
        for element in test.get(kind)
        if not element.proto.help
    ]
    buttons = (element.proto for element in test.button)
    labels = [
        element.label.removeprefix(":small[").removesuffix("]")
        for element in buttons
        if not element.help
    ]
    labels += [element.proto.popover.label for element in test.get("popover")]
    bare += [label for label in labels if not meaning(label)]
    for frame in test.dataframe:
        columns = json.loads(frame.proto.columns)
        bare += [name for name in frame.value if not columns[name].get("help")]
    return bare


def button(test, label):
    return next(element for element in test.button if element.label.startswith(label))


def table(test, title):
    [frame] = (frame.value for frame in test.dataframe if frame.proto.alt == title)
    return frame


def command(test):
    """The words of the page's command, after "miml"."""
    return shlex.split(test.code[0].value)[1:]


def headings(test):
    return [heading.value for heading in test.subheader]


def said(test):
    return " ".join(element.value for element in (*test.markdown, *test.caption))


def control(test, label):
    """By its label, since a widget's key changes whenever it is replaced."""
    kinds = test.selectbox, test.segmented_control, test.slider, test.multiselect, test.text_input
    return next(element for kind in kinds for element in kind if element.label == label)


def drawn(test, chart):
    """The traces of a chart, by the chart's key, with Plotly's packed arrays as lists."""

    def unpacked(part):
        if "bdata" not in part:
            return part
        shape = [int(n) for n in part.get("shape", "-1").split(",")]
        return np.frombuffer(base64.b64decode(part["bdata"]), part["dtype"]).reshape(shape).tolist()

    [proto] = (
        element.proto
        for element in test.get("plotly_chart")
        if f"plot-{chart}-" in element.proto.id
    )
    spec = json.loads(proto.spec, object_hook=unpacked)
    Figure(spec["data"], spec["layout"] | {"template": {}})  # The pages leave this check to us.
    return spec["data"]


def part(test, key):
    """The HTML of one of our own elements."""
    [proto] = (
        element.proto
        for element in test.get("bidi_component")
        if element.proto.id.endswith(f"-{key}")
    )
    return _html(proto)


def ids_in(html):
    return [unescape(element) for element in re.findall('class="id"[^>]*><bdi>#(.*?)<', html)]


def picks_in(html):
    """What a click on each of its cards would store."""
    return [json.loads(unescape(element)) for element in re.findall('data-pick="(.*?)"', html)]


def means(column):
    return column.str.split().str[0].astype(float).tolist()


def as_shown(values, digits=3):
    return pytest.approx(list(values), abs=0.5001 * 10**-digits)


def found(test, selector):
    """The elements of our own HTML that a CSS selector finds."""
    return BeautifulSoup(markup(test), "html.parser").select(selector)


def texts(test, selector):
    return [element.get_text() for element in found(test, selector)]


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
    return without_exception(test.run())


def without_exception(test):
    for error in test.exception:
        pytest.fail("\n".join([str(url(test)), *error.stack_trace, error.message]))
    return test


def open_address(test, address, **choices):
    """Follow a link such as "sweep?r=2" in the same tab, keeping only the set."""
    page, _, query = address.partition("?")
    kept = {"dataset": url(test)["dataset"]}
    test.switch_page(str(script(page)))
    return go(test, **dict.fromkeys(url(test)) | kept | choices | dict(parse_qsl(query)))


def follow(test, element):
    return go(test, **json.loads(element["data-pick"]))


def downloaded_by(test, label, number=0):
    """Click a download button, and give the name and the content of the file that comes."""
    buttons = [element for element in test.button if element.label in (label, f":small[{label}]")]
    downloads = buttons[number].click().run().session_state["session"].downloads
    name, attachment = downloads.pop()
    content = attachment.make()
    return name, content.encode() if isinstance(content, str) else content


def noted(test):
    """All that the page says, its notices included, without the marks that keep it plain."""
    notices = (*test.info, *test.warning, *test.success)
    words = " ".join([said(test), *(notice.value for notice in notices)])
    return re.sub(r"` (\S+) `", r"\1", words).replace("**", "")
