"""Loading the models behind the optional generators."""

import os
from functools import lru_cache
from typing import Any

from miml_core._runtime.errors import MIMLError


def pretrained(extra: str, hub_name: str, part: str = "AutoModel") -> Any:
    """Load a model or its tokenizer from Hugging Face, or from the folder in MIML_<EXTRA>."""
    variable = f"MIML_{extra.upper()}"
    source = os.environ.get(variable) or hub_name
    try:
        return _load(source, part)
    except ImportError as error:
        raise MIMLError(
            f'{extra} is an optional extra. In the project folder, run: pip install ".[{extra}]"'
        ) from error
    except (OSError, ValueError) as error:
        raise MIMLError(
            f"The model {source} could not be loaded. Check the connection, or set {variable} "
            "to a folder that holds its files, with model.safetensors."
        ) from error


@lru_cache(maxsize=3)
def _load(source: str, part: str) -> Any:
    import torch  # noqa: F401  (transformers imports without it, then fails later)
    import transformers

    weights = {} if part == "AutoTokenizer" else {"use_safetensors": True}
    return getattr(transformers, part).from_pretrained(source, **weights)
