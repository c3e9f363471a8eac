"""The products to contract: each term of the question, with each choice of vertices from the action."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb, factorial
from typing import NamedTuple

from wickery.algebra.canonical import bound_indices, numbered
from wickery.algebra.substitution import renamed_factor
from wickery.algebra.term import Average, Factor, Index, Monomial, Tensor, Term, indices_of
from wickery.errors import WickeryError
from wickery.wick.rules import Rules, may_pair, species
from wickery.wick.symmetry import (
    Component,
    Constant,
    Port,
    artefacts,
    group_size,
    idle_size,
    ports_of,
    skeleton_of,
    split,
    whole,
)

MAX_FIELDS, MAX_PORTS = 2000, 500


class Product(NamedTuple):
    order: int
    coefficient: Fraction  # of each contraction, before its lines' own
    copies: int  # how many products of the typed expression it stands for
    constants: tuple[Constant, ...]
    frame: tuple[Constant, ...]  # no part of its value, but its symmetries must keep these too
    sets: tuple[Sequence[Component], ...]  # of equal components, the arguments' before the vertices
    averages: tuple[int, ...]  # the average of each argument
    bubbles: int  # pieces of vertices alone, one for each logZ
    group: int  # the number of its symmetries
    idle: int  # how many of them move no field
    unused: int  # past the numbers of its summed indices

    @property
    def components(self) -> list[Component]:
        return [component for equal in self.sets for component in equal if component.ports]

    @property
    def ports(self) -> list[Port]:
        return [port for component in self.components for port in component.ports]


def is_average(factor: Factor) -> bool:
    return isinstance(factor, Average) and factor.name == "<>"


def first_unused(factors: Monomial) -> int:
    return 1 + max((index.number for index in indices_of(factors) if index.bound), default=-1)


def fields_in(part: Monomial) -> list[tuple[Tensor, int]]:
    return [(field, power) for field, power in part if isinstance(field, Tensor)]


def _product(term: Term, constants: list[Constant], sets: list[list[Component]], spurious: int) -> Product:
    return Product(
        order=0,
        coefficient=term.coefficient,
        copies=term.copies,
        constants=tuple(constants),
        frame=(),
        sets=tuple(sets),
        averages=(),
        bubbles=0,
        group=group_size(sets) // spurious,
        idle=idle_size(sets) // spurious,
        unused=first_unused(term.factors),
    )


def question_product(
    term: Term, rules: Rules, loose: frozenset[Index] = frozenset(), frame: Monomial = ()
) -> Product:
    """A term of the question. Its symmetries may rename `loose`, as far as they keep `frame` the same."""
    constants, ports, averages, bubbles = [], [], list[int](), 0
    for factor, power in term.factors:
        if not (isinstance(factor, Average) and is_average(factor)):
            constants.append(Constant(factor, power))
        elif not factor.parts:
            bubbles += power
        elif any(factor.parts):
            for _ in range(power):
                average = len(averages)
                for part in factor.parts:
                    for field, exponent in fields_in(part):
                        ports += ports_of(field, exponent, len(averages), rules)
                    averages.append(average)
    framing = tuple(Constant(*item) for item in frame)
    skeleton = skeleton_of([*constants, *framing], ports, averages, rules, loose)
    # The walk starts in the first set, and has the fewest rivals when that is the smallest.
    sets = sorted(split(skeleton, ports, rules), key=len)
    product = _product(term, constants, sets, artefacts(skeleton) if idle_size(sets) > 1 else 1)
    return product._replace(
        frame=framing, averages=tuple(averages), bubbles=bubbles, group=product.group * factorial(bubbles)
    )


def vertex_product(term: Term, rules: Rules) -> Product:
    """A term of the action, as one vertex."""
    constants, ports = [], []
    for factor, power in term.factors:
        if isinstance(factor, Tensor) and species(factor) in rules.turns:
            ports += ports_of(factor, power, -1, rules)
        else:
            constants.append(Constant(factor, power, -1))
    skeleton = skeleton_of(constants, ports, (), rules)
    product = _product(term, constants, [[whole(skeleton, ports, rules)]], artefacts(skeleton))
    return product._replace(order=1, coefficient=-term.coefficient)


@lru_cache(maxsize=1 << 10)
def _placed(
    component: Component, constants: tuple[Constant, ...], owner: int, unused: int
) -> tuple[Component, tuple[Constant, ...]]:
    """A copy of a vertex, with summed indices of its own."""
    renaming = numbered(bound_indices(tuple(item[:2] for item in (*component.ports, *constants))), unused)
    ports = (
        Port(field._replace(indices=tuple(renaming.get(i, i) for i in field.indices)), capacity, owner)
        for field, capacity, _ in component.ports
    )
    return Component(component.kind, tuple(ports)), tuple(
        Constant(renamed_factor(factor, renaming), power, owner) for factor, power, _ in constants
    )


def _with_vertices(product: Product, vertex: Product, count: int) -> Product:
    ((component,),) = vertex.sets
    placed = [
        _placed(component, vertex.constants, -1 - product.order - k, product.unused + k * vertex.unused)
        for k in range(count)
    ]
    # A vertex with no fields is a whole bubble by itself.
    bare = 0 if component.ports else count
    return Product(
        order=product.order + count,
        coefficient=product.coefficient * vertex.coefficient**count / factorial(count),
        copies=product.copies * vertex.copies**count * comb(product.order + count, count),
        constants=product.constants + tuple(item for _, constants in placed for item in constants),
        frame=product.frame,
        sets=(*product.sets, [copy for copy, _ in placed]),
        averages=product.averages,
        bubbles=product.bubbles - bare,
        group=product.group * vertex.group**count * factorial(count),
        idle=product.idle * vertex.idle**count * factorial(bare),
        unused=product.unused + count * vertex.unused,
    )


def _may_contract(product: Product, rules: Rules) -> bool:
    fields = Counter[tuple[str, str, int]]()
    for field, capacity, _ in (ports := product.ports):
        fields[species(field)] += capacity
    if fields.total() > MAX_FIELDS or len(ports) > MAX_PORTS:
        raise WickeryError(
            f"A diagram of this would have more than {MAX_FIELDS:,} fields, or {MAX_PORTS} that differ.",
            fix="Lower a power or --vertices, or ask for --total.",
        )
    owners = {port.owner for port in ports}
    return (
        0 <= product.bubbles <= sum(owner < 0 for owner in owners)
        and all(argument in owners for argument in range(len(product.averages)))
        and may_pair(fields, rules)
    )


def products(question: Product, vertices: Sequence[Product], order: int, rules: Rules) -> Iterator[Product]:
    """A term of the question with `order` vertices, in each way that may have diagrams."""
    for choice in combinations_with_replacement(range(len(vertices)), order):
        product = question
        for number, count in Counter(choice).items():
            product = _with_vertices(product, vertices[number], count)
        if _may_contract(product, rules):
            yield product
