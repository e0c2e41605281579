"""Record the README's first picture, from photos whose terms allow it. README.md credits them.

From the project's folder, with Chromium and Debian's package lomiri-wallpapers-16.04 installed:

    python -m docs.images.make_pointing /usr/share/backgrounds
"""

import shutil
import sys
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw

from benchmarks import harness

# Only these of the package's wallpapers are under CC BY or CC0.
WALLPAPERS = ("*_by_Aitzol_Berasategi.jpg", "seeding_by_Clements_Engelhardt.jpg")
BUNDLED = {"sklearn.datasets.images": "china.jpg", "skimage.data": "rocket.jpg"}
QUERY = "aitzgorri"
# Where the pointer goes, as shares of the query's width and height.
POINTS = ((0.55, 0.3), (0.5, 0.85), (0.15, 0.45), (0.3, 0.04))
ARROW = ((0, 0), (0, 22), (6, 17), (10, 26), (14, 24), (10, 15), (17, 15))


def gather(wallpapers: Path, folder: Path) -> None:
    for pattern in WALLPAPERS:
        for photo in wallpapers.rglob(pattern):
            shutil.copy(photo, folder / f"{photo.name.partition('_by_')[0]}.jpg")
    for package, name in BUNDLED.items():
        (folder / name).write_bytes(files(package).joinpath(name).read_bytes())


def record(folder: Path) -> list[Image.Image]:
    frames = []
    with (
        harness.serving((*harness.MIML, "app", str(folder))) as server,
        harness.chromium() as browser,
    ):
        page = harness.new_visitor(browser)
        page.goto(f"{server.url}/neighbors?dataset=served&bag={QUERY}")
        harness.settle(page)
        stage = page.locator(".stage")
        frame_box, photo = stage.bounding_box(), page.locator(".query .photo").first.bounding_box()
        for across, down in POINTS:
            x, y = photo["x"] + across * photo["width"], photo["y"] + down * photo["height"]
            page.mouse.move(x, y)
            frames.append(Image.open(BytesIO(stage.screenshot())).convert("RGB"))
            arrow = [(x - frame_box["x"] + dx, y - frame_box["y"] + dy) for dx, dy in ARROW]
            ImageDraw.Draw(frames[-1]).polygon(arrow, "white", "black")
    return frames


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        gather(Path(sys.argv[1]), Path(temporary))
        first, *others = record(Path(temporary))
    target = Path(__file__).with_name("pointing.webp")
    first.save(target, save_all=True, append_images=others, duration=1800, loop=0, quality=85)
