"""Fetching one address through pooch, with progress and a plain reason when it fails."""

from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.progress import report

_TIMEOUT_SECONDS, _RETRIES, _CHUNK_BYTES = 20, 2, 2**14


class TransferError(MIMLError):
    """Why a file did not arrive, without its address."""


class _Bar:
    """What pooch takes for a progress bar. It sets `total` to the stated length, or 0."""

    def __init__(self, task: str, listed_size: int) -> None:
        self.task, self.listed_size, self.total, self.received = task, listed_size, 0, 0

    def update(self, size: int) -> None:
        self.received += size
        check_unpacked(self.received)
        report(self.task, min(self.received / max(self.total, self.listed_size), 0.99))

    def reset(self) -> None:
        pass

    close = reset


def fetch_url(url: str, listed_size: int, task: str) -> bytes:
    import pooch
    import requests

    def download(url: str, file: str, _: object) -> None:
        report(task, 0.0)
        bar = _Bar(task, listed_size)
        pooch.HTTPDownloader(bar, _CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)(url, file, None)

    pooch.get_logger().setLevel("WARNING")
    try:
        with TemporaryDirectory() as folder:
            source = pooch.Pooch(folder, "", {"file": None}, {"file": url}, _RETRIES)
            return Path(source.fetch("file", downloader=download)).read_bytes()
    except requests.HTTPError as error:
        raise TransferError(_refusal(error.response)) from error
    except requests.exceptions.SSLError as error:
        raise TransferError(
            "No secure connection could be made. Check this computer's clock and certificates."
        ) from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise TransferError("The transfer broke off. Try again.") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise TransferError(
            "The server cannot be reached, or stopped answering. Check your connection."
        ) from error
    except (OSError, ValueError) as error:
        raise TransferError(f"The request failed ({error}).") from error


def _refusal(response: Any) -> str:
    status, reason = response.status_code, response.reason
    answer = f"The server answered {status} {reason}".strip()
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return f"{answer}: the file is not at this address, so use another copy."
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"{answer}: it limits the downloads from your network. Try again in a few minutes."
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"{answer}: it is busy or down. Try again in a few minutes."
    return f"{answer}. Check whether a proxy or firewall blocks the address."
