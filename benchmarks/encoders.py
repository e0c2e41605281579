"""The pretrained models beside the same models in PyTorch, if that is installed."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks.report import Figure, median_seconds
from miml_core import Dataset, load_dataset, rebag
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.picture_files import open_picture
from miml_core.media.pretrained import DINOV2, MINILM

_BAGS, _BATCH = 50, 25


def _ours(data: Dataset, generator: str) -> float:
    def from_cold() -> None:
        with Workspace().active():
            rebag(data, generator)

    return median_seconds(from_cold, 3)


def _torch_on_photos(data: Dataset) -> float:
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(DINOV2.folder())

    @torch.inference_mode()
    def run() -> None:
        images = [open_picture(picture).resize((126, 126)) for picture in data.pictures or ()]
        for batch in torch.from_numpy(np.array(images) / 255).float().split(_BATCH):
            model(batch.permute(0, 3, 1, 2))

    return median_seconds(run, 3)


def _torch_on_texts(data: Dataset) -> float:
    import torch
    from transformers import AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(MINILM.folder())
    tokenizer = AutoTokenizer.from_pretrained(MINILM.repository, revision=MINILM.revision)
    tokenize = partial(tokenizer, padding=True, truncation=True, max_length=256)
    pairs = zip(data.texts or (), data.passages or (), strict=True)
    passages = sorted((text[start:end] for text, spans in pairs for start, end in spans), key=len)

    @torch.inference_mode()
    def run() -> None:
        for start in range(0, len(passages), _BATCH):
            model(**tokenize(passages[start : start + _BATCH], return_tensors="pt"))

    return median_seconds(run, 3)


def encoders() -> Iterator[Figure]:
    if not find_spec("transformers"):
        return
    photos = load_dataset("scene-repaired").sample(_BAGS)
    texts = rebag(load_dataset("reuters").sample(_BAGS), "tfidf")
    peers = ("dinov2", photos, _torch_on_photos), ("minilm", texts, _torch_on_texts)
    for name, data, peer in peers:
        ratio = _ours(data, name) / peer(data)
        yield Figure(f"`{name}`: time over PyTorch's, in batches", ratio, "×", at_most=1.2)
