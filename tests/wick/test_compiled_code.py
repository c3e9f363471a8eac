"""Machine code is compiled once, kept, and loaded by later processes without numba."""

import os
import subprocess
import sys

SCRIPT = """
import sys
from typing import NamedTuple

from wickery.algebra import compiled


class Job(NamedTuple):
    length: int
    values: compiled.Ints


def total(job):
    result = 0
    for k in range(job.length):
        result += FACTOR * job.values[k]
    return result


FACTOR = {factor}
compiled.SECONDS_BEFORE_LOADING = compiled.SECONDS_BEFORE_COMPILING = -1
kernel = compiled.Kernel(total)
print(kernel(Job(3, compiled.ints(3, 7))), bool(kernel.native), "numba" in sys.modules)
"""


def run(folder, factor):
    (folder / "job.py").write_text(SCRIPT.format(factor=factor))
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
    return subprocess.check_output([sys.executable, folder / "job.py"], env=environment, text=True).split()


def test_code_is_kept_until_its_source_changes(tmp_path):
    assert run(tmp_path, 1) == ["21", "True", "True"]
    assert run(tmp_path, 1) == ["21", "True", "False"]
    assert run(tmp_path, 2) == ["42", "True", "True"]


def test_the_users_cache_serves_when_the_package_cannot_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()
    assert run(tmp_path, 1) == ["21", "True", "True"]
    assert run(tmp_path, 1) == ["21", "True", "False"]


def test_it_runs_with_nowhere_to_write(tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "cache").touch()
    assert run(tmp_path, 1) == ["21", "True", "True"]
