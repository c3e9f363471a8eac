"""A sum of diagrams in which relabellings stay grouped, as perms[(a,b),(c,d)](…)."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from wickery.algebra.arithmetic import collect, scale
from wickery.algebra.latex import latex
from wickery.algebra.relabelling import (
    Blocks,
    Relabellings,
    block_candidates,
    block_relabellings,
    orbit_size,
    orbit_sum,
)
from wickery.algebra.symbolic import sympy_text
from wickery.algebra.term import Polynomial, Term
from wickery.algebra.text import text, text_pieces

_MULTIPLIED_OUT = 20  # past this many, few of a diagram's terms have the symmetry that blocks need


class Grouped(NamedTuple):
    """The sum of the distinct `images` of `terms` under the permutations of `blocks`."""

    terms: Polynomial
    blocks: Blocks = ()
    images: int = 1


def _blocks_for(term: Term, most: int | None, relabellings: Relabellings) -> tuple[Blocks, int]:
    """Blocks whose permutations give all the term's images, and how many those are, which is `most` or fewer."""
    sizes = {}
    for blocks in block_candidates(relabellings.loose, relabellings.frame):
        sizes[blocks] = orbit_size(term, block_relabellings(blocks))
        if sizes[blocks] == most:
            return blocks, most
    size = orbit_size(term, relabellings)
    return next((blocks for blocks in sizes if sizes[blocks] == size > 1), ()), size


def grouped(diagrams: Iterable[tuple[Polynomial, int]], relabellings: Relabellings) -> list[Grouped]:
    """Diagrams are given as their terms and their perms. Those that no blocks can express are written out."""
    plain: list[Term] = []
    groups = []
    for terms, perms in diagrams:
        if perms == 1 or len(terms) > _MULTIPLIED_OUT:
            plain += orbit_sum(terms, perms, relabellings)
            continue
        rest = []
        for term in terms:
            blocks, size = _blocks_for(term, perms if len(terms) == 1 else None, relabellings)
            if blocks:
                groups.append(Grouped(scale([term], Fraction(perms, size)), blocks, size))
            else:
                rest.append(term)
        plain += orbit_sum(tuple(rest), perms, relabellings)
    return [Grouped(collect(plain)), *groups]


def _signed(pieces: list[str]) -> list[str]:
    first, *rest = pieces or ["+ 0"]
    return [first[2:] if first[0] == "+" else "-" + first[2:], *rest]


def _blocks(blocks: Blocks) -> list[str]:
    names = [",".join(index.name for index in block) for block in blocks]
    return [f"({name})" if blocks[0][1:] else name for name in names]


def grouped_text(groups: list[Grouped]) -> list[str]:
    """The pieces of the sum in the notation, to be joined by spaces."""
    pieces = []
    for terms, blocks, _ in groups:
        pieces += [f"+ perms[{','.join(_blocks(blocks))}]({text(terms)})"] if blocks else text_pieces(terms)
    return _signed(pieces)


def grouped_latex(groups: list[Grouped]) -> list[str]:
    pieces = []
    for terms, blocks, count in groups:
        if blocks:
            others = f"{count - 1} perm{'s' * (count > 2)}."
            pieces.append(rf"+ \Bigl({latex(terms)} + \text{{{others}}}\Bigr)")
        elif terms:
            whole = latex(terms)
            pieces.append(whole if whole.startswith("- ") else f"+ {whole}")
    return _signed(pieces)


def grouped_sympy_text(groups: list[Grouped]) -> str:
    pieces = [
        f"Perms({sympy_text(terms)}, {', '.join(_blocks(blocks))})" if blocks else sympy_text(terms)
        for terms, blocks, _ in groups
        if terms
    ]
    return " + ".join(pieces) or "0"
