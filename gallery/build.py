"""Rebuild the gallery from gallery/pages/.

python gallery/build.py                 every page, the index and the example paper
python gallery/build.py isserlis paper  only the pages with these names, and the index
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from running import Page, run
from staleness import committed, digest, record_of

ROOT = Path(__file__).resolve().parent
# A page's file starts with a number, which gives its section and its place there.
SECTIONS = {
    10: "Gaussian averages",
    20: "Networks at finite width",
    40: "Numbers",
    60: "Learning",
    80: "Figures for a paper",
}
INTRODUCTION = """<!-- Built by gallery/build.py. -->
# Gallery

Worked examples. Each figure is the untouched output of the command above it, run in this folder.
`python gallery/build.py` rebuilds them all from [pages/](pages), and a test fails when they are stale.
"""
# A figure, and the nearest block of code above it.
FIGURE = re.compile(r"(```(?:sh|python)\n(?:(?!```).*\n)*```\n)(?:(?!```(?:sh|python)).*\n)*?(!\[.*)")


def pages(root: Path) -> list[Page]:
    return [Page(source) for source in sorted((root / "pages").glob("*.md"))]


def section_of(page: Page) -> str:
    return SECTIONS[max(first for first in SECTIONS if first <= int(page.source.name[:2]))]


def index(root: Path) -> str:
    contents: dict[str, list[str]] = {}
    body = []
    for page in pages(root):
        heading, opening = page.text.split("\n\n")[:2]
        link = f"[{heading.removeprefix('# ')}]({page.name}.md)"
        body += [f"## {section_of(page)}\n"] * (section_of(page) not in contents)
        body.append(f"### {link}\n\n{opening.strip()}\n")
        contents.setdefault(section_of(page), []).append(link)
        if figures := FIGURE.findall(committed(root, f"{page.name}.md")):
            code, picture = next((figure for figure in figures if "<!-- cover" in figure[1]), figures[0])
            if code.count("\n") > 9:
                code = f"<details><summary>The code</summary>\n\n{code}\n</details>\n"
            body += [code, picture.removesuffix(" <!-- cover -->") + "\n"]
    rows = [f"| {section} | {'<br>'.join(links)} |" for section, links in contents.items()]
    return "\n".join([INTRODUCTION, "| subject | pages |", "| --- | --- |", *rows, "", *body])


def orphans(root: Path) -> list[Path]:
    """Built files that no page accounts for."""
    known = {"README.md", "records/paper.txt"}
    for page in pages(root):
        known |= {f"{page.name}.md", *[f"records/{page.name}.json"] * page.slow}
        known |= set(re.findall(r"\]\((figures/[^)]+)\)", committed(root, f"{page.name}.md")))
    built = [*root.glob("*.md"), *root.glob("figures/*"), *root.glob("records/*")]
    return [path for path in built if path.relative_to(root).as_posix() not in known]


def paper_digest(root: Path) -> str:
    """Of the paper's source and of every fragment that it reads."""
    source = committed(root, "paper.tex")
    fragments = (committed(root, name) for name in re.findall(r"\\input\{(figures/.*?)\}", source))
    return digest(source + "".join(fragments)) + "\n"


def compile_paper(root: Path, folder: Path) -> Path:
    command = [
        "pdflatex",
        "-halt-on-error",
        "-interaction=batchmode",
        f"-output-directory={folder}",
        "paper.tex",
    ]
    for _ in range(2):  # the second run fills in the references
        subprocess.run(
            command, cwd=root, env={**os.environ, "SOURCE_DATE_EPOCH": "0"}, check=True, capture_output=True
        )
    return folder / "paper.pdf"


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, "utf-8", newline="\n")


def build(root: Path, names: list[str]) -> None:
    known = [page.name for page in pages(root)]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no page {min(unknown)}. The pages are {', '.join(known)}.")
    makers: dict[str, str] = {}
    for page in pages(root):
        if page.name in (names or known):
            print(page.name, flush=True)
            made = run(page)
            for name in made:
                if makers.setdefault(name, page.name) != page.name:
                    sys.exit(f"The pages {makers[name]} and {page.name} both write {name}.")
            write(root, made | ({f"records/{page.name}.json": record_of(page, made)} if page.slow else {}))
    write(root, {"README.md": index(root)})
    if "paper" in (names or known):
        with TemporaryDirectory() as folder:
            shutil.copy(compile_paper(root, Path(folder)), root)
        write(root, {"records/paper.txt": paper_digest(root)})
    for path in [] if names else orphans(root):
        path.unlink()


if __name__ == "__main__":
    build(ROOT, sys.argv[1:])
