"""The canonical form: two terms are alike exactly when their canonical factors are equal."""

from functools import lru_cache

from wickery.algebra.graph import graph_of
from wickery.algebra.substitution import contract, renamed, renamed_factor
from wickery.algebra.term import Factor, Index, Monomial, Term, indices_of, monomial


def components(factors: Monomial) -> list[Monomial]:
    """The factors, split into the pieces that bound indices hold together."""
    owner: dict[Index, int] = {}
    parent = list(range(len(factors)))

    def root(position: int) -> int:
        while parent[position] != position:
            parent[position] = parent[parent[position]]
            position = parent[position]
        return position

    for position, item in enumerate(factors):
        for index in indices_of((item,)):
            if index.bound:
                parent[root(owner.setdefault(index, position))] = root(position)
    pieces: dict[int, list[tuple[Factor, int]]] = {}
    for position, item in enumerate(factors):
        pieces.setdefault(root(position), []).append(item)
    return [tuple(piece) for piece in pieces.values()]


def bound_indices(factors: Monomial) -> list[Index]:
    """In order of first appearance."""
    return [index for index in dict.fromkeys(indices_of(factors)) if index.bound]


def numbered(indices: list[Index], start: int = 0) -> dict[Index, Index]:
    return {index: Index(index.kind, number, index.name) for number, index in enumerate(indices, start)}


def canonical_order(factors: Monomial) -> list[Index]:
    """The bound indices, in an order that does not depend on their names."""
    bound = bound_indices(factors)
    if len(bound) < 2:
        return bound
    graph = graph_of(factors)
    index_at = {node: index for index, node in graph.indices.items()}
    return [index_at[node] for node in graph.labelling().order if node in index_at]


@lru_cache(maxsize=1 << 15)
def _canonical_piece(factors: Monomial) -> tuple[Monomial, int]:
    order = canonical_order(factors)
    return renamed(factors, numbered(order)), len(order)


@lru_cache(maxsize=1 << 15)
def _arranged(factor: Factor) -> Factor:
    return renamed_factor(factor, {})


def canonical(term: Term) -> Term:
    """The term with its deltas carried out, and its bound indices numbered canonically."""
    term = contract(term)
    if not any(index.bound for index in indices_of(term.factors)):
        return Term(term.coefficient, monomial([(_arranged(f), k) for f, k in term.factors]), term.copies)
    factors: list[tuple[Factor, int]] = []
    used = 0
    for piece, bound in sorted(map(_canonical_piece, components(term.factors))):
        factors += (
            renamed(piece, numbered(sorted(bound_indices(piece), key=_number), used))
            if bound and used
            else piece
        )
        used += bound
    return Term(term.coefficient, tuple(sorted(factors)), term.copies)


def _number(index: Index) -> int:
    return index.number
