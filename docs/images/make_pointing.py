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

# The package's other wallpapers have other terms.
WALLPAPERS = ("aitzgorri", "picosdeeuropa", "sunset", "seeding")
QUERY = "aitzgorri.jpg"
# Where the pointer goes, as shares of the query's width and height.
POINTS = ((0.55, 0.3), (0.5, 0.85), (0.3, 0.04))
ARROW = ((0, 0), (0, 22), (6, 17), (10, 26), (14, 24), (10, 15), (17, 15))


def gather(wallpapers: Path, folder: Path) -> None:
    for name in WALLPAPERS:
        shutil.copy(next(wallpapers.rglob(f"{name}_by_*.jpg")), folder / f"{name}.jpg")
    (folder / "china.jpg").write_bytes(
        files("sklearn.datasets.images").joinpath("china.jpg").read_bytes()
    )


def record(folder: Path) -> list[Image.Image]:
    frames = []
    with (
        harness.serving(
            (*harness.MIML, "app", str(folder), "--generator=dinov2-regions")
        ) as server,
        harness.chromium() as browser,
    ):
        page = harness.new_visitor(browser)
        page.goto(f"{server.url}/neighbors?dataset=served&bag={QUERY}")
        harness.settle(page)
        stage, photo = (
            page.locator(name).bounding_box() for name in (".stage", ".query > .card > svg")
        )
        clip = stage | {"height": photo["height"]}
        for across, down in POINTS:
            x, y = photo["x"] + across * photo["width"], photo["y"] + down * photo["height"]
            page.mouse.move(x, y)
            frames.append(Image.open(BytesIO(page.screenshot(clip=clip))).convert("RGB"))
            arrow = [(x - clip["x"] + dx, y - clip["y"] + dy) for dx, dy in ARROW]
            ImageDraw.Draw(frames[-1]).polygon(arrow, "white", "black")
    return frames


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        gather(Path(sys.argv[1]), Path(temporary))
        first, *others = record(Path(temporary))
    target = Path(__file__).with_name("pointing.webp")
    first.save(target, save_all=True, append_images=others, duration=1800, loop=0, quality=90)
