"""Take all the manual's pictures, from Outfits and from photos whose terms allow it.

README.md credits them. From the project's folder, with Chromium and Debian's package
lomiri-wallpapers-16.04 installed:

    python -m docs.images.make_pictures /usr/share/backgrounds
"""

import shutil
import sys
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw
from playwright.sync_api import Browser, FloatRect, Page

from benchmarks import harness
from docs.practice_files import write_photos
from miml_core import load_dataset

# The package's other wallpapers have other terms.
WALLPAPERS = ("aitzgorri", "picosdeeuropa", "sunset", "seeding")
QUERY = "aitzgorri.jpg"
# Where the pointer goes, as shares of the query's width and height.
POINTS = ((0.55, 0.3), (0.5, 0.85), (0.3, 0.04))
ARROW = ((0, 0), (0, 22), (6, 17), (10, 26), (14, 24), (10, 15), (17, 15))
SCREENS = {
    "lesson": "?dataset=outfits&step=neighbors",
    "neighbors": "neighbors?dataset=outfits",
    "opened": "neighbors?dataset=outfits&bag=828",
    "mistakes": "neighbors?dataset=outfits&view=mistakes",
    "atlas": "neighbors?dataset=outfits&view=map",
    "sweep": "sweep?dataset=outfits",
    "bag-helps": "sweep?dataset=outfits&question=distance",
    "compare": "compare?dataset=outfits",
    "desk": "predict?dataset=served&predict_view=label",
}
"""The address behind each screenshot. The tour shows them in this order."""


def screenshot(page: Page, clip: FloatRect | None = None) -> Image.Image:
    return Image.open(BytesIO(page.screenshot(clip=clip))).convert("RGB")


def box_of(page: Page, selector: str) -> FloatRect:
    box = page.locator(selector).first.bounding_box()
    assert box, f"{selector} is not on the page"
    return box


def save(name: str, frames: list[Image.Image], milliseconds: int = 0) -> None:
    first, *others = frames
    target = Path(__file__).with_name(f"{name}.webp")
    first.save(target, save_all=True, append_images=others, duration=milliseconds, quality=85)


def record_pointing(browser: Browser, wallpapers: Path, folder: Path) -> None:
    folder.mkdir()
    for name in WALLPAPERS:
        shutil.copy(next(wallpapers.rglob(f"{name}_by_*.jpg")), folder / f"{name}.jpg")
    china = files("sklearn.datasets.images").joinpath("china.jpg")
    (folder / "china.jpg").write_bytes(china.read_bytes())
    frames = []
    with harness.serving((*harness.MIML, "app", str(folder))) as server:
        page = harness.new_visitor(browser)
        page.goto(f"{server.url}/neighbors?dataset=served&bag={QUERY}")
        harness.settle(page)
        clip, photo = box_of(page, ".stage"), box_of(page, ".query > .card > svg")
        clip["height"] = photo["height"]
        for across, down in POINTS:
            x, y = photo["x"] + across * photo["width"], photo["y"] + down * photo["height"]
            page.mouse.move(x, y)
            frames.append(screenshot(page, clip))
            arrow = [(x - clip["x"] + dx, y - clip["y"] + dy) for dx, dy in ARROW]
            ImageDraw.Draw(frames[-1]).polygon(arrow, "white", "black")
    save("pointing", frames, 1800)


def record_screens(browser: Browser, folder: Path) -> None:
    write_photos(load_dataset("outfits").subset(range(200, 500)), folder, 100)
    frames = []
    with harness.serving((*harness.MIML, "app", str(folder), "--generator=grid-2")) as server:
        page = harness.new_visitor(browser)
        for name, address in SCREENS.items():
            page.goto(f"{server.url}/{address}")
            harness.settle(page)
            page.wait_for_timeout(1000)  # pictures and transitions
            frames.append(screenshot(page))
            save(name, frames[-1:])
    save("tour", frames, 2500)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary, harness.chromium() as chromium:
        record_pointing(chromium, Path(sys.argv[1]), Path(temporary, "photos"))
        record_screens(chromium, Path(temporary, "unsorted"))
