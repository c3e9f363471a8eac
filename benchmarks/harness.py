"""Timing whole processes."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent


class Job(NamedTuple):
    """A shell command, run in a scratch folder with the gallery's data/ in it, and $BENCHMARKS set to this folder.

    The target is a time in seconds, or with peers, half the time of the fastest. `agree` is given Wickery's
    output, a peer's name and that peer's output.
    """

    name: str
    command: str
    target_seconds: float | None = None
    peers: Mapping[str, str] = {}
    agree: Callable[[str, str, str], bool] | None = None
    target_megabytes: float | None = None
    show_output: bool = False  # for a job that reports a measurement of its own


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest single process
    output: str


def timed(command: str, folder: Path) -> Timing:
    # Linux starts a child's peak memory at its parent's, and ours grows with the outputs that it reads.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(_measure, command, folder).result()


def _measure(command: str, folder: Path) -> Timing:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        started = time.perf_counter()
        environment = {**os.environ, "BENCHMARKS": str(FOLDER)}
        process = subprocess.Popen(command, shell=True, cwd=folder, stdout=output, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if code := os.waitstatus_to_exitcode(status):
            raise subprocess.CalledProcessError(code, command)
        output.seek(0)
        return Timing(seconds, usage.ru_maxrss / 1024, output.read())
