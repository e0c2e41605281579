"""Write files to follow the guides with, into the working folder. They are made from Outfits.

photos/       200 pictures, and a labels.csv with each one's labels and palette
patches.npy   a 2 × 2 grid of vectors for each row of that table, as your own model might give
unsorted/     300 other pictures, and a labels.csv for only 100 of them
"""

from pathlib import Path

import numpy as np
import pandas as pd

from miml_core import Dataset, load_dataset


def write_photos(data: Dataset, folder: Path, n_labelled: int) -> None:
    folder.mkdir(exist_ok=True)
    files = [f"outfit-{bag_id:0>3}.jpg" for bag_id in data.bag_ids]
    for file, picture in zip(files, data.pictures or (), strict=True):
        (folder / file).write_bytes(picture)
    names = np.array([data.label_titles.get(name, name) for name in data.label_names])
    labels = ["; ".join(names[row]) for row in data.labels]
    table = pd.DataFrame({"file": files, "labels": labels, "palette": [*data.details["palette"]]})
    table[:n_labelled].to_csv(folder / "labels.csv", index=False)


if __name__ == "__main__":
    outfits = load_dataset("outfits")
    photos = outfits.subset(range(200))
    write_photos(photos, Path("photos"), 200)
    np.save("patches.npy", np.reshape(photos.bags, (200, 2, 2, -1)).astype(np.float32))
    write_photos(outfits.subset(range(200, 500)), Path("unsorted"), 100)
    print("Wrote photos/, patches.npy and unsorted/.")
