"""A page of the gallery: Markdown whose code blocks are run, and followed by what they print and draw.

Words after a block's language change what is shown:

    quiet              leave out what it prints
    markdown           what it prints is Markdown, and the code is folded away
    cover              its figure stands for the page in the index, in place of the first
    rehearse 9000=16   it is slow, so the check for staleness runs it with 16 in place of 9000
"""

import os
import re
import shlex
import shutil
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from wickery.cli import main
from wickery_render.paint import own_settings

BLOCK = re.compile(r"^```(sh|python)\b(.*)\n((?s:.*?))^```\n", re.MULTILINE)
KEPT = (".svg", ".tex", ".html")


class Block(NamedTuple):
    language: str
    words: list[str]
    code: str

    @property
    def fenced(self) -> str:
        return f"```{self.language}\n{self.code}```\n"

    def rehearsal(self) -> str:
        changes = dict(word.split("=") for word in self.words if "=" in word)
        return re.sub(r"[\w.]+", lambda word: changes.get(word[0], word[0]), self.code)


class Page(NamedTuple):
    source: Path

    @property
    def name(self) -> str:
        return self.source.stem.partition("-")[2]

    @property
    def text(self) -> str:
        return self.source.read_text("utf-8")

    @property
    def slow(self) -> bool:
        return any("rehearse" in block_of(found).words for found in BLOCK.finditer(self.text))


def block_of(found: re.Match[str]) -> Block:
    return Block(found[1], found[2].split(), found[3])


def run_commands(script: str) -> None:
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["wickery"]:
            try:
                main(words[1:])
            except SystemExit as stop:
                # Exit status 1 is check's answer to a wrong claim, which a page may want to show.
                if stop.code not in (0, None) and (words[1], stop.code) != ("check", 1):
                    raise RuntimeError(f"{line} ended with exit status {stop.code}") from None


def shown(block: Block, printed: str, files: list[str], title: str) -> str:
    parts = [block.fenced]
    if "markdown" in block.words:
        parts = [f"<details><summary>The code</summary>\n\n{block.fenced}\n</details>\n", printed]
    elif printed.strip() and "quiet" not in block.words:
        lines = "\n".join(line.rstrip() for line in printed.strip("\n").splitlines())
        parts.append(f"```text\n{lines}\n```\n")
    mark = " <!-- cover -->" * ("cover" in block.words)
    pictures = [f"![{title}: {name}](figures/{name})" for name in files if name.endswith(".svg")]
    links = [f"[{name}](figures/{name})" for name in files if not name.endswith(".svg")]
    parts += [" ".join(pictures) + mark + "\n"] if pictures else []
    return "\n".join(parts + ([f"Written: {', '.join(links)}.\n"] if links else []))


def run(page: Page, code_of=lambda block: block.code) -> dict[str, str]:
    """The page and its figures, by their paths in the gallery."""
    made: dict[str, str] = {}
    namespace = {"__name__": "gallery"}
    title = page.text.partition("\n")[0].removeprefix("# ")

    def replaced(found: re.Match[str]) -> str:
        block = block_of(found)
        with redirect_stdout(StringIO()) as printed:
            if block.language == "sh":
                run_commands(code_of(block))
            else:
                exec(compile(code_of(block), str(page.source), "exec"), namespace)
        new = sorted(p.name for p in Path().iterdir() if p.suffix in KEPT and f"figures/{p.name}" not in made)
        made.update({f"figures/{name}": Path(name).read_text("utf-8") for name in new})
        return shown(block, printed.getvalue(), new, title)

    data = page.source.parent.parent / "data"
    terminal = patch.dict(os.environ, COLUMNS="110", NO_COLOR="1")
    with TemporaryDirectory() as folder, chdir(folder), terminal, own_settings():
        if data.exists():
            shutil.copytree(data, "data")
        text = BLOCK.sub(replaced, page.text)
    note = f"<!-- Built by gallery/build.py from pages/{page.source.name}. Edit that file. -->\n"
    return {f"{page.name}.md": f"{note}{text}\n[Back to the gallery](README.md)\n", **made}
