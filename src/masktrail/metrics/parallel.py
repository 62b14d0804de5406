"""One call for each of several videos, spread over the cores."""

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")
_job: Callable[[int], Any]


def map_range(job: Callable[[int], Result], count: int, parallel: bool) -> list[Result]:
    """`job(0)` up to `job(count - 1)`.

    Threads gain a tenth here, as the arrays are small. Clips hold closures, which only a fork can hand to
    another process, and only Linux forks safely.
    """
    workers = min(len(os.sched_getaffinity(0)), count) if sys.platform == "linux" and parallel else 1
    if workers < 2:
        return [job(index) for index in range(count)]
    with multiprocessing.get_context("fork").Pool(workers, _adopt, (job,)) as pool:
        outcomes = list(pool.imap(_work, range(count)))
    for _, cautions in outcomes:
        for caution in cautions:
            warnings.warn(caution, stacklevel=2)
    return [result for result, _ in outcomes]


def _adopt(job: Callable[[int], Any]) -> None:
    global _job
    _job = job
    # The parent hears Ctrl-C and ends its workers, which then print no tracebacks of their own.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _work(index: int) -> tuple[Any, list[Warning | str]]:
    with warnings.catch_warnings(record=True) as caught:
        return _job(index), [warning.message for warning in caught]
