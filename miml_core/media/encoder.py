"""The forward passes of DINOv2 and MiniLM, in NumPy.

Nothing is padded: pictures that are encoded together get the same grid of patches, and a text is
encoded alone. The weights have the names that transformers gives them.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from safetensors import SafetensorError
from safetensors.numpy import load_file

from miml_core._runtime.keys import key_of
from miml_core._runtime.progress import check
from miml_core.media.pretrained import DINOV2, MINILM, ModelError, Pretrained

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_MOST_TOKENS = 256
Floats = NDArray  # of 32 bits within a model


class Encoder:
    """The parts of a transformer that both models have. `tokens` is (inputs, tokens, features)."""

    model: Pretrained

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.n_features = config["hidden_size"]
        self.n_heads = config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        self.layers = [f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
        self.weights = {
            # Column by column is how BLAS reads a layer's matrix fastest.
            name: weights.astype(np.float32, "F" if "layer." in name else "C", copy=False)
            for name, weights in load_file(folder / "model.safetensors").items()
        }
        self.feature_names = [f"{self.model.title} {at + 1}" for at in range(self.n_features)]
        # A corner of each array tells this model from another, for cache keys.
        self.key = key_of(config, {name: array.flat[:64] for name, array in self.weights.items()})

    @classmethod
    def load(cls) -> Self:
        """Return the encoder, and download its model first if need be."""
        folder = cls.model.folder()
        try:
            return cls._from(folder)
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise ModelError(cls.model, f"cannot be read from {folder} ({error})") from error

    @classmethod
    @lru_cache(maxsize=2)
    def _from(cls, folder: Path) -> Self:
        return cls(folder)

    def linear(self, tokens: Floats, name: str) -> Floats:
        weight = self.weights[f"{name}.weight"]
        result = tokens.reshape(-1, tokens.shape[2]) @ weight.reshape(len(weight), -1).T
        result += self.weights[f"{name}.bias"]
        return result.reshape(*tokens.shape[:2], -1)

    def normalize(self, tokens: Floats, name: str) -> Floats:
        result = tokens - tokens.mean(axis=2, keepdims=True)
        result /= np.sqrt(np.vecdot(result, result) / self.n_features + self.epsilon)[..., None]
        result *= self.weights[f"{name}.weight"]
        result += self.weights[f"{name}.bias"]
        return result

    def attend(self, tokens: Floats, name: str) -> Floats:
        check()
        shape = *tokens.shape[:2], self.n_heads, -1
        queries, keys, values = (
            self.linear(tokens, f"{name}.{part}").reshape(shape).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        queries /= queries.shape[3] ** 0.5
        attention = keys @ queries.mT
        attention -= attention.max(axis=2, keepdims=True)
        np.exp(attention, out=attention)
        attention /= attention.sum(axis=2, keepdims=True)
        return (attention.mT @ values).swapaxes(1, 2).reshape(tokens.shape)

    def feed_forward(self, tokens: Floats, first: str, second: str) -> Floats:
        hidden = self.linear(tokens, first)
        # GELU in its tanh form, which is within 0.0005 of the exact one and far quicker. It is
        # written as x / (1 + exp(-ax - bx³)), in place.
        divisor = np.square(hidden)
        divisor *= -0.0713548
        divisor -= 1.5957691
        divisor *= hidden
        with np.errstate(over="ignore"):
            np.exp(divisor, out=divisor)
        divisor += 1
        hidden /= divisor
        return self.linear(hidden, second)


class PictureEncoder(Encoder):
    """DINOv2 (Oquab et al., 2024), whose blocks normalize before each sum."""

    model = DINOV2

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.patch_side = self.weights["embeddings.patch_embeddings.projection.weight"].shape[-1]
        positions = self.weights["embeddings.position_embeddings"][0]
        side = round((len(positions) - 1) ** 0.5)
        self.positions = positions[1:].reshape(side, side, -1)
        self.class_token = self.weights["embeddings.cls_token"][0] + positions[0]

    def __call__(self, images: Sequence[Image], rows: int, columns: int) -> Floats:
        """Resize pictures to so many patches, and return (pictures, rows, columns, features)."""
        side, count = self.patch_side, len(images)
        pixels = np.array([image.resize((columns * side, rows * side)) for image in images], "f")
        pixels -= 255 * _IMAGENET_MEAN
        pixels /= 255 * _IMAGENET_DEVIATION
        patches = pixels.reshape(count, rows, side, columns, side, 3).transpose(0, 1, 3, 5, 2, 4)
        tokens = self.linear(
            patches.reshape(count, rows * columns, -1), "embeddings.patch_embeddings.projection"
        )
        tokens += bicubic(self.positions, rows, columns).reshape(tokens.shape[1:])
        tokens = np.insert(tokens, 0, self.class_token, axis=1)
        for layer in self.layers:
            change = self.normalize(tokens, f"{layer}.norm1")
            change = self.attend(change, f"{layer}.attention.attention")
            change = self.linear(change, f"{layer}.attention.output.dense")
            tokens += change * self.weights[f"{layer}.layer_scale1.lambda1"]
            change = self.normalize(tokens, f"{layer}.norm2")
            change = self.feed_forward(change, f"{layer}.mlp.fc1", f"{layer}.mlp.fc2")
            tokens += change * self.weights[f"{layer}.layer_scale2.lambda1"]
        return self.normalize(tokens[:, 1:], "layernorm").reshape(count, rows, columns, -1)


class TextEncoder(Encoder):
    """MiniLM (Wang et al., 2020), whose blocks are BERT's and normalize after each sum."""

    model = MINILM

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        super().__init__(folder)
        self.tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text("utf-8"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(_MOST_TOKENS)

    def __call__(self, text: str) -> Floats:
        """Return the mean of a text's token vectors."""
        ids = self.tokenizer.encode(text.encode(errors="replace").decode()).ids
        tokens = (
            self.weights["embeddings.word_embeddings.weight"][ids]
            + self.weights["embeddings.position_embeddings.weight"][: len(ids)]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
        )
        tokens = self.normalize(tokens[None], "embeddings.LayerNorm")
        for layer in self.layers:
            change = self.attend(tokens, f"{layer}.attention.self")
            change = self.linear(change, f"{layer}.attention.output.dense")
            tokens = self.normalize(tokens + change, f"{layer}.attention.output.LayerNorm")
            change = self.feed_forward(
                tokens, f"{layer}.intermediate.dense", f"{layer}.output.dense"
            )
            tokens = self.normalize(tokens + change, f"{layer}.output.LayerNorm")
        return tokens[0].mean(axis=0)


def bicubic(grid: Floats, rows: int, columns: int) -> Floats:
    """Resize the first two of an array's three axes, as PyTorch's `interpolate` does."""
    down = _cubic_weights(len(grid), rows) @ grid.reshape(len(grid), -1)
    return _cubic_weights(grid.shape[1], columns) @ down.reshape(rows, *grid.shape[1:])


def _cubic_weights(old: int, new: int) -> Floats:
    """Return the (new, old) matrix of Keys' cubic kernel at a = -0.75, with the edges repeated."""
    taps = np.arange(-2, old + 2)
    gap = abs((np.arange(new)[:, None] + 0.5) * old / new - 0.5 - taps).clip(max=2)
    kernel = np.where(gap < 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2)
    return (kernel @ np.eye(old)[taps.clip(0, old - 1)]).astype(np.float32)
