"""Is a committed page still what the product makes, but for last digits, which differ between machines?

A quick page is made again and compared. A slow one has a record of its source, of the files that were built,
and of a rehearsal at a small size. If the product's answers or figures change, so does the rehearsal.
"""

import json
import re
from decimal import Decimal
from hashlib import sha256
from pathlib import Path

from running import Block, Page, run

NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
ID = re.compile(r"\b[mp][0-9a-f]{10}\b")  # matplotlib's hash of a path, which a last digit changes


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def words_and_numbers(text: str) -> tuple[list[str], list[str]]:
    pieces = NUMBER.split(ID.sub("id", text))
    return [re.sub(r"\s+", "", piece) for piece in pieces[::2]], pieces[1::2]


def same_number(old: str, new: str, slack: float) -> bool:
    """Whole numbers must be equal. Others may differ by one in the last digit, or by rounding error."""
    place = min(Decimal(old).as_tuple().exponent, Decimal(new).as_tuple().exponent)
    if place >= 0 and not slack:
        return old == new or float(old) == float(new)
    a, b = float(old), float(new)
    return abs(a - b) <= (slack or max(1.01 * 10.0**place, 1e-7 * abs(a), 1e-11))


def same(name: str, old: str, new: str) -> bool:
    (old_words, old_numbers), (new_words, new_numbers) = words_and_numbers(old), words_and_numbers(new)
    slack = 0 if name.endswith(".md") else 0.021  # of a point, in a figure
    return old_words == new_words and all(
        a == b or same_number(a, b, slack) for a, b in zip(old_numbers, new_numbers)
    )


def summary(name: str, text: str) -> str:
    """A page whole. Of a figure, its structure and the mean of each run of 40 coordinates."""
    if name.endswith(".md"):
        return "\n".join(re.findall(r"(?s)```text\n(.*?)```", text) + re.findall(r"(?m)^\|.*", text))
    words, numbers = words_and_numbers(text)
    means = (sum(map(float, numbers[k : k + 40])) / 40 for k in range(0, len(numbers), 40))
    letters = digest("".join(words)).translate(str.maketrans("0123456789", "qrstuvwxyz"))
    return " ".join([letters, *(f"{mean:.2f}" for mean in means)])


def rehearse(page: Page) -> dict[str, str]:
    return {name: summary(name, text) for name, text in run(page, Block.rehearsal).items()}


def record_of(page: Page, made: dict[str, str]) -> str:
    files = {name: digest(text) for name, text in made.items()}
    return (
        json.dumps({"source": digest(page.text), "files": files, "rehearsal": rehearse(page)}, indent=1)
        + "\n"
    )


def committed(root: Path, name: str) -> str:
    return (root / name).read_text("utf-8") if (root / name).exists() else ""


def stale(page: Page, root: Path) -> list[str]:
    """The page's files that need rebuilding."""
    if not page.slow:
        return [name for name, text in run(page).items() if not same(name, committed(root, name), text)]
    record = json.loads(committed(root, f"records/{page.name}.json") or "{}")
    if record.get("source") != digest(page.text):
        return [f"{page.name}.md"]
    edited = [name for name, known in record["files"].items() if digest(committed(root, name)) != known]
    then, now = record["rehearsal"], rehearse(page)
    return edited + [name for name in then | now if not same(name, then.get(name, "?"), now.get(name, "?"))]
