"""Where the pretrained models' files come from: Hugging Face's cache, its hub, or a folder."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import report
from miml_core._runtime.wording import in_a_row


@dataclass(frozen=True)
class Pretrained:
    """A model on the hub, at one revision.

    `name` is what `miml fetch` calls it, and `fallback` tells of a generator that does without it.
    """

    name: str
    title: str
    repository: str
    revision: str
    megabytes: int
    fallback: str
    files: tuple[str, ...] = ("config.json", "model.safetensors")

    @property
    def variable(self) -> str:
        """The environment variable that names a folder to use in place of the hub."""
        return f"MIML_{self.name.upper()}"

    def local_folder(self) -> Path | None:
        """Return the folder with the model's files if there is one, without using the network."""
        from huggingface_hub import try_to_load_from_cache

        if chosen := os.environ.get(self.variable):
            return Path(chosen).expanduser()
        for file in self.files:
            path = try_to_load_from_cache(self.repository, file, revision=self.revision)
            if not isinstance(path, str):
                return None
        return Path(str(path)).parent

    def folder(self) -> Path:
        """Return the folder with the model's files, and download them first if need be."""
        return self.local_folder() or self._download()

    def _download(self) -> Path:
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

        task, size = f"Downloading {self.title} ({self.megabytes} MB)", self.megabytes * 1e6

        class Reporter(tqdm):
            """Takes the place of the hub's progress bar, so that the download can be stopped."""

            def __init__(self, initial: int = 0, **_: object) -> None:
                super().__init__(disable=True, initial=initial)

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                report(task, min(self.n / size, 0.99))

        warnings.warn(f"{task} from {self.repository} on Hugging Face, once.", stacklevel=2)
        report(task, 0.0)
        # Xet transfers in threads of its own, which could neither report nor be stopped.
        avoids_xet, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
        try:
            # Without a network this fails at once, where a download would retry for half a minute.
            get_hf_file_metadata(hf_hub_url(self.repository, self.files[0], revision=self.revision))
            for file in self.files:
                path = hf_hub_download(
                    self.repository, file, revision=self.revision, tqdm_class=Reporter
                )
        except Exception as error:  # Its type depends on the hub's release and its HTTP library.
            raise ModelError(self, f"could not be downloaded: {_reason(error)}") from error
        finally:
            constants.HF_HUB_DISABLE_XET = avoids_xet
        return Path(path).parent


class ModelError(MIMLError):
    """A model cannot be had. `reason` is the message without the flag that does without it."""

    def __init__(self, model: Pretrained, what_happened: str) -> None:
        self.reason = (
            f"The model {model.title} {what_happened}. Try again, or set {model.variable} to a "
            f"folder with the {in_a_row(model.files)} of {model.repository}."
        )
        super().__init__(f"{self.reason} Or do without it: --generator {model.fallback}.")


def _reason(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be written ({error.strerror})"
    for cause in (error, error.__cause__):
        if (response := getattr(cause, "response", None)) is not None:
            return f"Hugging Face answered {response.status_code}"
    return "Hugging Face cannot be reached, or the transfer broke off"


DINOV2 = Pretrained(
    "dinov2",
    "DINOv2",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    megabytes=88,
    fallback="grid-3 describes photos by color",
)
MINILM = Pretrained(
    "minilm",
    "MiniLM",
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    megabytes=91,
    fallback="tfidf describes texts by their words",
    files=("config.json", "tokenizer.json", "model.safetensors"),
)
MODELS = {model.name: model for model in (DINOV2, MINILM)}


def model_of(generator: str | None) -> Pretrained | None:
    """Return the model that a generator needs, which is a word of its name."""
    return next(filter(None, map(MODELS.get, str(generator).split("-"))), None)


def download_notice(generator: str | None) -> str:
    """Announce the download that a generator would start. It is empty if there is none."""
    model = model_of(generator)
    if model is None or model.local_folder():
        return ""
    return f"This first downloads the model {model.title} ({model.megabytes} MB), once."
