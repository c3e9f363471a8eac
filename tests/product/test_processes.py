"""The command line as a process, in the surroundings that it meets."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from wickery import output
from wickery.errors import WickeryError

WICKERY = [sys.executable, "-m", "wickery"]
MOMENT = "<sum[i](z[i,a]^2)^3>"
QUARTIC = ["expand", "<z[a]; z[b]>", "--action", "sum[x](z[x]^4)/24"]


def run(*words, **how):
    return subprocess.run([*WICKERY, *words], capture_output=True, text=True, **how)


def test_the_main_job_prints_three_diagrams_and_draws_them(tmp_path):
    done = run("expand", MOMENT, "-o", "moment.svg", cwd=tmp_path)
    rows = [line.split() for line in done.stdout.splitlines()[3:6]]
    assert [(row[2], row[5]) for row in rows] == [("1", "n^3"), ("6", "n^2"), ("8", "n")]
    assert "= (n^3 + 6 n^2 + 8 n) G[a,a]^3" in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["moment.svg"]


def test_a_small_question_loads_no_heavy_library():
    code = f"import sys, wickery; str(wickery.expand({MOMENT!r})); str(wickery.recursion('V')); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "wickery.network.expand" in loaded
    assert not {"numpy", "sympy", "matplotlib", "numba", "networkx", "rich"} & set(loaded)


@pytest.mark.parametrize(("claim", "status"), [("-G[a,a]", 0), ("-Cov", 2), ("- 2 G[a,a]", 1)])
def test_a_claim_may_begin_with_a_minus_sign(claim, status):
    assert run("check", "-<z[a]^2>", claim).returncode == status


def test_an_argument_is_read_from_standard_input():
    assert json.loads(run("expand", "-", "--json", input="<z[a]^4>\n").stdout)["total"] == "3*G(a,a)**2"


def test_a_closed_pipe_ends_it_quietly():
    process = subprocess.Popen(
        [*WICKERY, *QUARTIC, "--vertices", "6"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    assert process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() in (0, 141)


def test_closed_output_is_not_taken_for_a_wrong_claim():
    done = run("check", "<z[a]^2>", "G[a,a]", preexec_fn=lambda: os.close(1))
    assert done.returncode == 2 and "Standard output is closed" in done.stderr


def test_no_home_and_no_unicode(tmp_path):
    bare = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "none" / "such"), "PYTHONIOENCODING": "ascii"}
    assert "G[alpha,alpha]" in run("expand", "⟨z[α]²⟩", "-o", tmp_path / "a.svg", env=bare).stdout
    refused = run("expand", "⟨z[α⟩", env=bare)
    assert refused.returncode == 2 and "Traceback" not in refused.stderr


def test_two_runs_at_once_leave_one_whole_file(tmp_path):
    runs = [subprocess.Popen([*WICKERY, "expand", MOMENT, "-o", "same.svg"], cwd=tmp_path) for _ in range(2)]
    assert [process.wait() for process in runs] == [0, 0]
    (written,) = tmp_path.iterdir()
    assert written.read_text().rstrip().endswith("</svg>")


def test_a_long_run_shows_progress_and_an_interruption_leaves_the_old_file(tmp_path):
    figure = tmp_path / "old.svg"
    figure.write_text("old")
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*WICKERY, "recursion", "V8", "--order", "12", "--limit", "10000000", "-o", figure],
        stderr=theirs,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    os.close(theirs)
    shown = b""
    while b"Trying graphs" not in shown:
        shown += os.read(ours, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    os.close(ours)
    assert list(tmp_path.iterdir()) == [figure] and figure.read_text() == "old"


def test_a_write_that_is_interrupted_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("pathlib.Path.replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        output.write(tmp_path / "new.svg", b"half")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["none/a.svg", "a.doc", "folder.svg"])
def test_a_target_that_cannot_be_written_is_refused(tmp_path, name):
    (tmp_path / "folder.svg").mkdir()
    with pytest.raises(WickeryError, match=name):
        output.check_target(tmp_path / name, [".svg"])
