"""One address fetched over HTTP, with progress, a few retries and a plain reason on failure."""

import math
from collections.abc import Generator
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import responses
from time import sleep

import requests
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.limits import check_unpacked
from miml_core._runtime.progress import Progress

_TIMEOUT_SECONDS = 20
_CHUNK_BYTES = 2**15
_PAUSES_SECONDS = (1, 3)
_LONGEST_PAUSE_SECONDS = 30
_TICKS_A_SECOND = 4
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
# The size may be an estimate, so only the caller, who checks the content, reports the whole.
_ALMOST_DONE = 0.99


class TransferError(MIMLError):
    """Why an address gave no file. `retry_after` is None if asking again soon cannot help."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def fetch_url(url: str, expected_size: int, task: str, progress: Progress) -> bytes:
    """The content. `expected_size` scales the progress when the server states no length.

    urllib3's Retry is not enough here: it does not repeat a transfer that breaks off midway, and
    it sleeps without calling `progress`, which is the only way to cancel.
    """

    def attempt() -> bytes:
        progress(task, 0.0)
        content = bytearray()
        with closing(_chunks(url, expected_size)) as chunks:
            for chunk, size in chunks:
                content += chunk
                check_unpacked(len(content))
                progress(task, min(len(content) / size, _ALMOST_DONE))
        return bytes(content)

    for pause in _PAUSES_SECONDS:
        try:
            return attempt()
        except TransferError as error:
            if error.retry_after is None or error.retry_after > _LONGEST_PAUSE_SECONDS:
                raise
            seconds = max(pause, error.retry_after)
        for _ in range(math.ceil(seconds * _TICKS_A_SECOND)):
            progress(f"{task}: waiting to try again", 0.0)
            sleep(1 / _TICKS_A_SECOND)
    return attempt()


def _chunks(url: str, expected_size: int) -> Generator[tuple[bytes, int], None, None]:
    """Each piece with the size of the whole.

    A generator, so that what the progress callback raises is never taken for a network fault.
    """
    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if response.status_code != HTTPStatus.OK:
                raise _refusal(response)
            # A compressed reply states its length before unpacking, and we count bytes after.
            is_packed = "Content-Encoding" in response.headers
            size = (not is_packed and response.raw.length_remaining) or expected_size
            for chunk in response.iter_content(_CHUNK_BYTES):
                yield chunk, size
    except requests.exceptions.SSLError as error:
        raise TransferError(
            "No secure connection could be made. Check this computer's clock and certificates."
        ) from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise TransferError("The transfer broke off. Try again.", 0) from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise TransferError(
            "The server cannot be reached, or stopped answering. Check your connection.", 0
        ) from error
    except (OSError, HTTPError) as error:  # All other errors of requests and urllib3.
        raise TransferError(f"The request failed ({error}). Check the address.") from error


def _refusal(response: requests.Response) -> TransferError:
    status = response.status_code
    answer = f"The server answered {status} {responses.get(status, '')}".strip()
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return TransferError(f"{answer}: the file is not at this address, so use another copy.")
    if status not in _TRANSIENT_STATUSES:
        return TransferError(f"{answer}. Check whether a proxy or firewall blocks the address.")
    seconds = 0.0
    with suppress(InvalidHeader):
        seconds = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    when = f"in {math.ceil(seconds / 60):,} minutes" if seconds > 60 else "in a few minutes"
    cause = "it is busy or down"
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        cause = "it limits the downloads from your network"
    return TransferError(f"{answer}: {cause}. Try again {when}.", seconds)
