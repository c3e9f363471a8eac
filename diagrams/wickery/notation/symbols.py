"""How a name and its indices are set in LaTeX."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal

Dialect = Literal["tex", "mathtext"]
Symbols = Mapping[str, str]  # a user's own LaTeX for a name

_GREEK = frozenset(
    """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi
    chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega""".split()  # noqa: SIM905
)
# name: letter, superscript, subscript
_DECORATED = {
    "CW": ("C", "", "W"),
    "Cb": ("C", "", "b"),
    "lambdaW": (r"\lambda", "", "W"),
    "lambdab": (r"\lambda", "", "b"),
    "eps": (r"\epsilon", "", ""),
    "Ghat": (r"\hat{G}", "", ""),
    "Hhat": (r"\hat{H}", "", ""),
    "G1": ("G", r"\{1\}", ""),
    "H1": ("H", r"\{1\}", ""),
    "Kinv": ("K", "-1", ""),
    "dH": (r"\mathrm{d}\hat{H}", "", ""),
    "ddIH": (r"\mathrm{dd}_{\mathrm{I}}\hat{H}", "", ""),
    "ddIIH": (r"\mathrm{dd}_{\mathrm{II}}\hat{H}", "", ""),
    "chi_parallel": (r"\chi", "", r"\parallel"),
    "chi_perp": (r"\chi", "", r"\perp"),
    "logZ": (r"\log Z", "", ""),
}
_NEURON_SLOTS = {
    ("z", 2): 1,
    ("sigma", 2): 1,
    ("x", 2): 1,
    ("eps", 2): 1,
    ("H", 4): 2,
    ("dH", 6): 3,
    ("ddIH", 8): 4,
    ("ddIIH", 8): 4,
}


def neuron_slots(name: str, rank: int) -> int:
    """How many leading indices a semicolon sets apart."""
    return _NEURON_SLOTS.get((name, rank), 0)


def _word(word: str) -> str:
    if word in _GREEK:
        return f"\\{word}"
    if word.endswith("bar") and (len(word) == 4 or word[:-3] in _GREEK):
        return rf"\bar{{{_word(word[:-3])}}}"
    escaped = word.replace("_", r"\_")
    return word if len(word) < 2 or word.isdigit() else rf"\mathrm{{{escaped}}}"


@lru_cache(maxsize=1 << 10)
def _parts(name: str) -> tuple[str, str, str]:
    if name in _DECORATED:
        return _DECORATED[name]
    if split := re.fullmatch(r"([A-Za-z]+)(?:(\d+)|_(\w+))", name):
        below = split[2] or split[3]
        return _word(split[1]), "", rf"\mathrm{{{below}}}" if re.fullmatch("[A-Z]", below) else _word(below)
    return _word(name), "", ""


def index_latex(name: str, symbols: Symbols) -> str:
    if name in symbols or len(name) > 1 and name not in _DECORATED:
        return symbol_latex(name, symbols=symbols)
    return _word(name)


def side_by_side(indices: Sequence[str]) -> str:
    """Indices follow each other closely, unless that would make 1 and 12 look like 11 and 2."""
    crowded = any(index.startswith(r"\mathrm") or index.isdigit() and len(index) > 1 for index in indices)
    return ",".join(indices) if crowded else "".join(i + " " * (i[0] == "\\") for i in indices).strip()


def subscript_latex(name: str, indices: Sequence[str]) -> str:
    if neurons := neuron_slots(name, len(indices)):
        return f"{side_by_side(indices[:neurons])};{side_by_side(indices[neurons:])}"
    return side_by_side(indices)


def layer_latex(layer: str) -> str:
    return layer.replace("l", r"\ell").replace("+", "{+}").replace("-", "{-}")


def symbol_latex(
    name: str, below: str = "", primes: int = 0, layer: str = "", power: int = 1, *, symbols: Symbols
) -> str:
    """A name with its subscript `below`, its primes, its layer and its power."""
    letter, above, own = (f"{{{symbols[name]}}}", "", "") if name in symbols else _parts(name)
    if name == "H" and ";" in below and name not in symbols:
        letter = r"\hat{H}"
    if name == "n" and layer:
        below, layer = layer_latex(layer), ""
    plain = not (above or layer or primes > 3)
    above += r"\prime" * primes if primes <= 3 else f"[{primes}]"
    above += f"({layer_latex(layer)})" if layer else ""
    if power != 1 and plain:
        above += r"\," * bool(above) + str(power)
    below = ";".join(filter(None, (own, below)))
    written = letter + f"^{{{above}}}" * bool(above) + f"_{{{below}}}" * bool(below)
    return written if power == 1 or plain else f"({written})^{{{power}}}"


def range_latex(over: str, symbols: Symbols) -> str:
    name, _, layer = over.partition("@")
    return symbol_latex(name, layer=layer, symbols=symbols)


def fenced(opener: str, body: str, closer: str, dialect: Dialect = "tex") -> str:
    """Brackets that grow only around something tall. Those of mathtext look poor at any middling size."""
    tall = r"\sum" in body or r"\frac" in body
    if tall and dialect == "tex":
        return rf"\Bigl{opener} {body}\Bigr{closer}"
    return (
        rf"\left{opener} {body}\right{closer}"
        if tall
        else f"{opener}{' ' * (opener[0] == chr(92))}{body}{closer}"
    )
