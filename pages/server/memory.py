"""Handing freed memory back to the system."""

import ctypes
import gc
import platform


def give_back_memory() -> None:
    """glibc keeps what a thread has freed for that thread's later use, unless it is told not to."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
