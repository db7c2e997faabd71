"""Waiting on a condition, with a deadline."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def until(
    condition: Callable[[], T | None],
    timeout: float = 30,
    *,
    every: float = 0.03,
    explain: Callable[[], object] = str,
) -> T:
    """Return the first true value of `condition`; on timeout, fail with what `explain` gives."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {timeout} s.\n{explain()}")
        time.sleep(every)
    return value
