"""Seeded random work in batches, with the same result on any executor and any number of cores."""

from __future__ import annotations

import numbers
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext
from itertools import islice
from typing import TypeVar

import numpy as np

from wickery.errors import WickeryError
from wickery.progress import report

T = TypeVar("T")

MAX_NETWORKS = 10**9
BATCH_BYTES = 32 * 2**20
MAX_NETWORK_BYTES = 2 * 2**30
REMOTE_QUEUE = 512  # batches handed to someone else's executor at a time, whose workers we cannot count


def batch_size(bytes_each: int, networks: int) -> int:
    """How many networks go in a batch. It ignores the machine, so that a seed means the same everywhere."""
    if bytes_each > MAX_NETWORK_BYTES:
        raise WickeryError(
            f"One sampled network needs {bytes_each / 2**30:,.1f} GB, "
            f"and the limit is {MAX_NETWORK_BYTES >> 30} GB.",
            fix="Use a smaller width or depth, or fewer samples.",
        )
    # A short run is still split, so that it uses several cores.
    return max(1, min(BATCH_BYTES // max(bytes_each, 1), max(64, networks // 16), networks))


def check_run(networks: int, seed: int, fewest: int = 2) -> None:
    if not isinstance(networks, numbers.Integral) or not fewest <= networks <= MAX_NETWORKS:
        raise WickeryError(
            f"The number of networks cannot be {networks}.",
            fix=f"This needs a whole number from {fewest} to {MAX_NETWORKS:,}.",
        )
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise WickeryError(f"The seed cannot be {seed}.", fix="It is a whole number, 0 or more.")


def run_batches(
    work: Callable[[np.random.SeedSequence, int], T],
    networks: int,
    size: int,
    seed: int,
    executor: Executor | None = None,
    job: str = "Sampling networks",
) -> Iterator[T]:
    """The results of `work(seeds, count)` for batches of `size` networks, in order, with progress.

    `work` must be picklable for an executor with processes. The default is a thread for each core:
    NumPy draws and multiplies without the interpreter lock, and threads need no guard in a user's script.
    """
    check_run(networks, seed, 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    starts = iter(range(0, networks, size))
    pending: deque[tuple[int, Future[T]]] = deque()
    queue = REMOTE_QUEUE if executor else 2 * cores
    with nullcontext(executor) if executor else ThreadPoolExecutor(cores) as pool:
        try:
            report(job, 0, networks)
            while True:
                for start in islice(starts, queue - len(pending)):
                    count = min(size, networks - start)
                    seeds = np.random.SeedSequence(seed, spawn_key=(start // size,))
                    pending.append((start + count, pool.submit(work, seeds, count)))
                if not pending:
                    return
                done, future = pending.popleft()
                yield future.result()
                report(job, done, networks)
        finally:
            for _, future in pending:
                future.cancel()
