"""How many cores there are, and sharing work among them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def notebooks_at_once() -> int:
    """How many notebooks a laptop can run side by side, since each can take a gigabyte."""
    return min(core_count(), 4)


def map_in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int, **bar: Any
) -> list[Result]:
    """The results in order, behind a progress bar. An error or Ctrl-C drops the items not begun."""
    pool = ThreadPoolExecutor(threads)
    try:
        return list(tqdm(pool.map(function, items), total=len(items), **bar))
    finally:
        pool.shutdown(cancel_futures=True)
