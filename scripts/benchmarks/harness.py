"""What every benchmark shares: a row of the table, and a fair way to time it."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Row:
    """One job, with our time and perhaps a peer's, in seconds."""

    job: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    peak_mb: float | None = None


def seconds(*calls: Callable[[], object], budget: float = 1.0) -> list[float]:
    """The median time of each call after a warm-up. The calls take turns, so drift hits all."""
    for call in calls:
        call()
    times: list[list[float]] = [[] for _ in calls]
    stop = time.perf_counter() + budget
    while len(times[0]) < 3 or time.perf_counter() < stop:
        for call, record in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            record.append(time.perf_counter() - start)
    return [statistics.median(record) for record in times]


def peak_mb(call: Callable[[], object]) -> float:
    """The most memory that Python and numpy held at once during the call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def once(job: str, call: Callable[[], object]) -> Row:
    """Time one run, without a warm-up: for a long job, or one that fills a cache."""
    start = time.perf_counter()
    call()
    return Row(job, time.perf_counter() - start)


def race(job, ours, peer_name="", peer=None, budget=1.0) -> Row:
    """Time the call `ours`, beside the call `peer` if there is one."""
    times = seconds(*([ours, peer] if peer else [ours]), budget=budget)
    return Row(job, times[0], peer_name, times[1] if peer else None, peak_mb(ours))
