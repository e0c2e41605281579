"""The forward passes of DINOv2 and MiniLM, in NumPy.

Each takes one picture or one text at a time. So nothing is padded, and a result does not depend on
what else is encoded. The weights have the names that transformers gives them.
"""

import json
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
    """The parts of a transformer that both models have. `tokens` has a row for each token."""

    model: Pretrained

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.n_features = config["hidden_size"]
        self.n_heads = config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        self.layers = [f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
        self.weights = {
            name: weights.astype(np.float32, copy=False)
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
        result = tokens @ weight.reshape(len(weight), -1).T
        result += self.weights[f"{name}.bias"]
        return result

    def normalize(self, tokens: Floats, name: str) -> Floats:
        result = tokens - tokens.mean(axis=1, keepdims=True)
        result /= np.sqrt(np.vecdot(result, result) / self.n_features + self.epsilon)[:, None]
        result *= self.weights[f"{name}.weight"]
        result += self.weights[f"{name}.bias"]
        return result

    def attend(self, tokens: Floats, name: str) -> Floats:
        check()
        queries, keys, values = (
            self.linear(tokens, f"{name}.{part}").reshape(len(tokens), self.n_heads, -1)
            for part in ("query", "key", "value")
        )
        queries /= queries.shape[2] ** 0.5
        attention = queries.transpose(1, 0, 2) @ keys.transpose(1, 2, 0)
        attention -= attention.max(axis=2, keepdims=True)
        np.exp(attention, out=attention)
        heads = attention @ values.transpose(1, 0, 2) / attention.sum(axis=2, keepdims=True)
        return heads.transpose(1, 0, 2).reshape(tokens.shape)

    def feed_forward(self, tokens: Floats, first: str, second: str) -> Floats:
        hidden = self.linear(tokens, first)
        # GELU in its tanh form, which is within 0.0005 of the exact one and far quicker.
        gate = np.tanh(hidden * (0.7978846 + 0.0356774 * hidden * hidden))
        return self.linear(0.5 * (1 + gate) * hidden, second)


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

    def __call__(self, image: Image, rows: int, columns: int) -> Floats:
        """Resize a picture to so many patches, and return (rows, columns, features)."""
        side = self.patch_side
        pixels = np.asarray(image.resize((columns * side, rows * side)), np.float32)
        pixels -= 255 * _IMAGENET_MEAN
        pixels /= 255 * _IMAGENET_DEVIATION
        patches = pixels.reshape(rows, side, columns, side, 3).transpose(0, 2, 4, 1, 3)
        tokens = self.linear(
            patches.reshape(rows * columns, -1), "embeddings.patch_embeddings.projection"
        )
        tokens += bicubic(self.positions, rows, columns).reshape(tokens.shape)
        tokens = np.vstack([self.class_token, tokens])
        for layer in self.layers:
            change = self.normalize(tokens, f"{layer}.norm1")
            change = self.attend(change, f"{layer}.attention.attention")
            change = self.linear(change, f"{layer}.attention.output.dense")
            tokens += change * self.weights[f"{layer}.layer_scale1.lambda1"]
            change = self.normalize(tokens, f"{layer}.norm2")
            change = self.feed_forward(change, f"{layer}.mlp.fc1", f"{layer}.mlp.fc2")
            tokens += change * self.weights[f"{layer}.layer_scale2.lambda1"]
        return self.normalize(tokens[1:], "layernorm").reshape(rows, columns, -1).astype(float)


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
        tokens = self.normalize(tokens, "embeddings.LayerNorm")
        for layer in self.layers:
            change = self.attend(tokens, f"{layer}.attention.self")
            change = self.linear(change, f"{layer}.attention.output.dense")
            tokens = self.normalize(tokens + change, f"{layer}.attention.output.LayerNorm")
            change = self.feed_forward(
                tokens, f"{layer}.intermediate.dense", f"{layer}.output.dense"
            )
            tokens = self.normalize(tokens + change, f"{layer}.output.LayerNorm")
        return tokens.mean(axis=0, dtype=float)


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
