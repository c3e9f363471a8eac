"""For --perms: let a product's symmetries relabel its free indices, and count what a diagram stands for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from wickery.algebra.arithmetic import collect
from wickery.algebra.canonical import canonical
from wickery.algebra.labelling import label
from wickery.algebra.relabelling import Relabellings, free_indices, relabellings_of
from wickery.algebra.substitution import rename
from wickery.algebra.term import Polynomial, Tensor, Term, monomial
from wickery.reading.problem import Problem
from wickery.wick.contraction import Contractions
from wickery.wick.products import Product, question_product
from wickery.wick.rules import Rules
from wickery.wick.symmetry import Skeleton, singled_out, skeleton_of
from wickery.wick.tables import LineTables


class Source(NamedTuple):
    """A term of the question, standing for the `images` that relabelling makes of it."""

    product: Product
    images: int = 1
    loosened: int = 1  # how many times larger its group is than with the free indices fixed


def _with_name(term: Term, old: str, new: str) -> Term:
    factors = ((f._replace(name=new) if f.name == old else f, power) for f, power in term.factors)
    return Term(term.coefficient, monomial(factors), term.copies)


def _as_typed(problem: Problem) -> Polynomial:
    """The question with its deltas disguised, since carrying them out would favour one index over another."""
    return collect(_with_name(term, "delta", "typed delta") for term in problem.polynomial)


def relabellings(problem: Problem) -> Relabellings:
    """Those of the question that leave alone any index that the action names."""
    pins = tuple((Tensor(f"pinned {index.name}", (index,)), 1) for index in free_indices(problem.action))
    return relabellings_of(tuple(Term(t.coefficient, monomial(t.factors + pins)) for t in _as_typed(problem)))


def sources(problem: Problem, rules: Rules, group: Relabellings) -> Iterator[Source]:
    """One term from each orbit."""
    seen = set()
    for first in _as_typed(problem):
        if first.factors in seen:
            continue
        seen.add(first.factors)
        orbit = [first]
        for known in orbit if len(problem.polynomial) > 1 else ():
            for move in group.generators:
                if (image := canonical(rename(known, move))).factors not in seen:
                    seen.add(image.factors)
                    orbit.append(image)
        term = _with_name(first, "typed delta", "delta")
        held = question_product(term, rules)
        product = question_product(term, rules, group.loose)
        # Alone, the term may have symmetries that the rest of the question lacks.
        if product.group * len(orbit) > held.group * group.size:
            product = question_product(term, rules, group.loose, group.frame)
            excess = product.group * len(orbit) // (held.group * group.size)  # the frame's own symmetries
            product = product._replace(group=product.group // excess, idle=product.idle // excess)
        yield Source(product, len(orbit), product.group // held.group)


class Stabilisers:
    """How many relabellings leave each diagram of a product as it is."""

    def __init__(self, contractions: Contractions, lines: LineTables, group: Relabellings) -> None:
        self.contractions, self.lines, self.group = contractions, lines, group

    @cached_property
    def skeleton(self) -> Skeleton:
        product = self.contractions.product
        constants = product.constants + product.frame
        return skeleton_of(constants, product.ports, product.averages, self.lines.rules, self.group.loose)

    def __call__(self, codes: Sequence[int]) -> int:
        flip, types = self.lines.fields["flip"], len(self.lines.rules.types)
        colours, edges, darts = list(self.skeleton.colours), list(self.skeleton.edges), self.skeleton.darts
        between = len(colours)
        # Each bundle of lines is drawn between all the darts of its ends, with its type as they see it.
        for code, count in Counter(codes).items():
            near, far, line_type = self.contractions.ends(code)
            for near_turn, near_dart in enumerate(darts[near]):
                for far_turn, far_dart in enumerate(darts[far]):
                    seen = self.lines.seen_by(line_type, near_turn, far_turn)
                    edges.append((near_dart, len(colours), count * types + seen))
                    edges.append((far_dart, len(colours), count * types + flip[seen]))
                    colours.append(between)
        found = label(colours, edges)
        if all(image[node] == node for image in found.generators for node in self.skeleton.loose):
            return 1
        return found.automorphisms // label(singled_out(colours, self.skeleton.loose), edges).automorphisms
