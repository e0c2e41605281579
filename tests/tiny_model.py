"""A DINOv2 of one narrow block with random weights, so that tests need no download."""

import json

import numpy as np
from safetensors.numpy import save_file

WIDTH = 16


def write_tiny_dinov2(folder, seed=0):
    random, layer = np.random.default_rng(seed), "encoder.layer.0"
    weights = {
        "embeddings.cls_token": random.normal(size=(1, 1, WIDTH)),
        "embeddings.position_embeddings": random.normal(0, 0.01, (1, 17, WIDTH)),
        f"{layer}.layer_scale1.lambda1": np.full(WIDTH, 0.1),
        f"{layer}.layer_scale2.lambda1": np.full(WIDTH, 0.1),
    }
    parts = ["attention.output.dense", "mlp.fc1", "mlp.fc2"]
    parts += [f"attention.attention.{part}" for part in ("query", "key", "value")]
    matrices = {f"{layer}.{part}": random.normal(0, 0.2, (WIDTH, WIDTH)) for part in parts}
    matrices |= {name: np.ones(WIDTH) for name in (f"{layer}.norm1", f"{layer}.norm2", "layernorm")}
    # It sees a patch's mean color, so that alike patches get alike vectors.
    colors = random.normal(size=(WIDTH, 3, 1, 1))
    matrices["embeddings.patch_embeddings.projection"] = colors * np.full((2, 2), 0.25)
    for name, matrix in matrices.items():
        weights |= {f"{name}.weight": matrix, f"{name}.bias": random.normal(0, 0.1, WIDTH)}
    save_file(
        {name: array.astype(np.float32) for name, array in weights.items()},
        folder / "model.safetensors",
    )
    config = {"hidden_size": WIDTH, "num_attention_heads": 2, "num_hidden_layers": 1}
    (folder / "config.json").write_text(json.dumps(config | {"layer_norm_eps": 1e-6}))
    return str(folder)
