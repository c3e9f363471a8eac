"""LaTeX mathematics split into TeX's atoms: a nucleus, its scripts, and the kind that decides its spacing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from wickery.errors import WickeryError

TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
SCRIPT = re.compile(r"\s*('+|[_^]|\\(?:no)?limits)")
BRACE = re.compile(r"\\.|[{}]")
AFTER_THIN_SPACE = re.compile(r"(?<=\\,)")
BIG = re.compile(r"\\(big|Big|bigg|Bigg)([lr]?)")

SPACES = {r"\,": 3, r"\:": 4, r"\;": 5, r"\!": -3, "\\ ": 6, "~": 6, r"\quad": 18, r"\qquad": 36}  # in mu
LARGE_OPERATORS = {r"\sum": "summation", r"\prod": "product"}
KINDS = {
    token: kind
    for kind, tokens in {
        "binary": r"+ - * \times \cdot \pm \mp \otimes \oplus \circ",
        "relation": r"= < > : \approx \sim \equiv \to \in \le \ge \leq \geq \ne \neq \leftrightarrow \mid",
        "punctuation": ", ;",
        "open": r"( [ \{ \langle",
        "close": r") ] \} \rangle",
        "operator": r"\sum \prod \log \exp \ln \det \tanh \sin \cos \operatorname",
        "inner": r"\cdots \dots \ldots",
    }.items()
    for token in tokens.split()
}
ARGUMENTS = {
    f"\\{name}": count
    for count, names in {
        1: "mathrm mathit mathbf mathsf mathtt mathcal mathbb mathfrak mathscr boldsymbol text operatorname "
        "hat widehat tilde widetilde bar overline dot ddot vec check breve sqrt left right "
        "big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr",
        2: "frac tfrac dfrac",
    }.items()
    for name in names.split()
}


class Atom(NamedTuple):
    source: str
    kind: str
    head: str  # the first token of the nucleus, or "{" for a group
    arguments: tuple[str, ...]
    below: str
    above: str


def unit(latex: str, start: int) -> tuple[str, tuple[str, ...], int]:
    """The token or group at `start`: its head, its arguments, and where it ends."""
    token = TOKEN.search(latex, start)
    if not token or token[0] == "}":
        raise WickeryError(f"The LaTeX {latex} is incomplete, or its braces do not match.")
    head, end = token[0], token.end()
    if head == "{":
        depth = 0
        for brace in BRACE.finditer(latex, token.start()):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                return head, (latex[end : brace.start()],), brace.end()
        raise WickeryError(f"The LaTeX {latex} has a brace that is never closed.")
    arguments = []
    for _ in range(ARGUMENTS.get(head, 0)):
        found, end = argument(latex, end)
        arguments.append(found)
    return head, tuple(arguments), end


def argument(latex: str, start: int) -> tuple[str, int]:
    head, arguments, end = unit(latex, start)
    return arguments[0] if head == "{" else latex[start:end].strip(), end


def kind_of(head: str, arguments: tuple[str, ...]) -> str:
    if head in SPACES:
        return "space"
    if head in (r"\left", r"\right"):
        return "open" if head == r"\left" else "close"
    if big := BIG.fullmatch(head):
        return {"l": "open", "r": "close"}.get(big[2]) or kind_of(arguments[0], ())
    return KINDS.get(head, "ordinary")


@lru_cache(maxsize=20_000)
def scanned(latex: str) -> tuple[Atom, ...]:
    found, end = [], 0
    while token := TOKEN.search(latex, end):
        start = token.start()
        head, arguments, end = ("{", ("",), start) if token[0] in "_^'" else unit(latex, start)
        below = above = ""
        while head not in SPACES and (script := SCRIPT.match(latex, end)):
            end = script.end()
            if script[1] == "_":
                below, end = argument(latex, end)
            elif script[1] == "^":
                raised, end = argument(latex, end)
                above += raised
            else:
                above += r"\prime " * script[1].count("'")
        found.append(Atom(latex[start:end], kind_of(head, arguments), head, arguments, below, above))
    return tuple(found)


def factors(latex: str) -> Iterator[str]:
    """Cut after each thin space outside braces. A sum has few distinct factors, and each is scanned once."""
    held = ""
    for piece in AFTER_THIN_SPACE.split(latex):
        held += piece
        if held.count("{") - held.count(r"\{") == held.count("}") - held.count(r"\}"):
            yield held
            held = ""
    yield held


@lru_cache(maxsize=20_000)
def atoms(latex: str) -> tuple[Atom, ...]:
    found, last = [atom for factor in factors(latex) for atom in scanned(factor)], "open"
    for place, atom in enumerate(found):
        if atom.kind == "binary" and last not in ("ordinary", "close", "inner"):
            found[place] = atom = atom._replace(kind="ordinary")  # a sign
        last = last if atom.kind == "space" else atom.kind
    return tuple(found)


def joined(parts: tuple[Atom, ...] | list[Atom]) -> str:
    """The atoms as LaTeX again. A space keeps a letter from running into the command before it."""
    return "".join(atom.source + " " * (len(atom.source) > 1 and atom.source[-1].isalpha()) for atom in parts)
