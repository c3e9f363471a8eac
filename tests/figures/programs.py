"""pdflatex and Chromium, for the tests that need them. Where one is missing its tests skip, and say so."""

import json
import os
import select
import shutil
import subprocess
from contextlib import contextmanager
from functools import cache

import pytest

PAPER = r"""\documentclass[%s]{article}
\usepackage{tikz,amsmath,amssymb}
%s
\begin{document}
%s
\end{document}
"""
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@cache
def has_tikz():
    return (
        bool(shutil.which("pdflatex"))
        and not subprocess.run(["kpsewhich", "tikz.sty"], capture_output=True).returncode
    )


def need_pdflatex():
    if not has_tikz():
        pytest.skip("pdflatex with TikZ is not installed (Debian: texlive-latex-base, texlive-pictures)")


def pdflatex(folder, body, preamble="", size="10pt"):
    """The log of a paper that must compile."""
    need_pdflatex()
    (folder / "paper.tex").write_text(PAPER % (size, preamble, body))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


class Tab:
    """Chromium's DevTools protocol over a pair of pipes, so that no port is opened."""

    def __init__(self, reader, writer):
        self.reader, self.writer, self.pending, self.events, self.sent = reader, writer, b"", [], 0
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def receive(self):
        while b"\0" not in self.pending:
            assert select.select([self.reader], [], [], 90)[0], "Chromium does not answer"
            chunk = os.read(self.reader, 1 << 16)
            assert chunk, "Chromium has stopped"
            self.pending += chunk
        message, _, self.pending = self.pending.partition(b"\0")
        self.events.append(json.loads(message))

    def wait_for(self, wanted):
        while not (found := [event for event in self.events if wanted(event)]):
            self.receive()
        self.events.remove(found[0])
        return found[0]

    def call(self, method, **params):
        self.sent += 1
        session = {} if method.startswith("Browser.") else self.session
        os.write(
            self.writer,
            json.dumps({"id": self.sent, "method": method, "params": params, **session}).encode() + b"\0",
        )
        answer = self.wait_for(lambda event: event.get("id") == self.sent)
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, path):
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        self.wait_for(lambda event: event.get("method") == "Page.loadEventFired")

    def value(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def click(self, selector):
        """With the mouse, so that a hidden or covered button cannot be pressed."""
        x, y = self.value(
            f"{{const e = document.querySelector({json.dumps(selector)});"
            "e.scrollIntoView({block: 'center'});"
            "const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2]}"
        )
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)


@contextmanager
def chromium(profile):
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program or os.name != "posix":
        pytest.skip("Chromium is not installed (Debian: chromium)")
    flags = [*QUIET.split(), "--remote-debugging-pipe", f"--user-data-dir={profile}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium will not start as root without it
    # It reads the protocol from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
        try:
            yield Tab(browser.stdout.fileno(), browser.stdin.fileno())
        finally:
            browser.terminate()
