"""A Gaussian problem's diagrams, their tally and their sum."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, cached_property, partial
from math import comb

from wickery import progress
from wickery.algebra.arithmetic import collect
from wickery.algebra.relabelling import NO_RELABELLING, orbit_sum
from wickery.algebra.substitution import contract
from wickery.algebra.term import Average, Polynomial, Term, n_power, tensors_of
from wickery.diagram import Diagram
from wickery.errors import WickeryError
from wickery.expansion import Expansion, Order, tally
from wickery.reading.problem import Problem
from wickery.wick import perms as grouping
from wickery.wick import search
from wickery.wick.contraction import Contractions
from wickery.wick.perms import Source
from wickery.wick.products import Product, is_average, products, question_product, vertex_product
from wickery.wick.rules import rules_of
from wickery.wick.tables import LineTables
from wickery.wick.total import Abandoned, total

MAX_LISTED = 500_000
MAX_COUNTED = 20_000_000
MAX_VERTICES = 200
MAX_PRODUCTS = 200_000


class Contractor:
    """Does for one problem whatever its expansion is asked for."""

    def __init__(self, problem: Problem, vertices: int, perms: bool, limit: int | None) -> None:
        self.problem, self.vertices, self.limit = problem, vertices if problem.action else 0, limit
        self.rules = rules_of(problem.covariances)
        self.relabellings = grouping.relabellings(problem) if perms else NO_RELABELLING
        self.tallied = cache(self._tallied)

    @cached_property
    def lines(self) -> LineTables:
        return LineTables(self.rules)

    @cached_property
    def sources(self) -> list[Source]:
        if self.relabellings.size > 1:
            found = grouping.sources(self.problem, self.rules, self.relabellings)
        else:
            found = (Source(question_product(term, self.rules)) for term in self.problem.polynomial)
        return list(found)

    @cached_property
    def action(self) -> list[Product]:
        """The vertices with the most fields come first, since they bring a refusal soonest."""
        vertices = (vertex_product(term, self.rules) for term in self.problem.action)
        return sorted(vertices, key=lambda vertex: -sum(port.capacity for port in vertex.ports))

    def products(self, order: int) -> Iterator[tuple[Source, Product]]:
        if len(self.sources) * comb(len(self.action) + self.vertices, self.vertices) > MAX_PRODUCTS:
            raise WickeryError(
                f"The terms of the question and the action combine in more than {MAX_PRODUCTS:,} ways.",
                fix="Lower --vertices, or give the action fewer terms.",
            )
        for source in self.sources:
            for product in products(source.product, self.action, order, self.rules):
                constants = Term(Fraction(1), tuple(constant[:2] for constant in product.constants))
                if contract(constants).coefficient:
                    yield source, product

    def diagrams(self, source: Source, product: Product) -> Iterator[Diagram]:
        contractions = Contractions(product, self.rules, self.problem.free)
        stabiliser = grouping.Stabilisers(contractions, self.lines, self.relabellings)
        is_plain = contractions.is_plain

        @cache
        def share(factors: search.Factors, fixing: int) -> tuple[int, int, int, Fraction]:
            """Multiplicity, symmetry, perms and coefficient, when `fixing` relabellings change nothing."""
            perms = source.loosened // fixing
            count = product.group // factors.symmetry // perms
            coefficient = product.coefficient * factors.coefficient * count
            return product.copies * count, factors.symmetry // fixing, perms * source.images, coefficient

        for factors, codes in search.diagrams(product, self.lines):
            multiplicity, symmetry, perms, coefficient = share(
                factors, stabiliser(codes) if source.loosened > 1 else 1
            )
            terms = partial(contractions.value, coefficient, codes)
            power = contractions.n_power + factors.n_power
            if not is_plain:
                (value,) = terms()
                coefficient, power = value.coefficient, n_power(value)
            if coefficient:
                shape = partial(contractions.shape, multiplicity // product.copies, codes)
                yield Diagram(product.order, multiplicity, symmetry, perms, coefficient, power, shape, terms)

    def refusal(self, limit: int) -> WickeryError:
        ways = ["--total for their sum", "a higher --limit"]
        if len(self.problem.free) > 1 and self.relabellings.size == 1:
            ways.insert(0, "--perms to group relabellings")
        if self.limit is None and limit < MAX_COUNTED:
            ways.insert(-1, "--summary to count them")
        return WickeryError(
            f"This has more than {limit:,} diagrams.", fix=f"Use {', '.join(ways[:-1])}, or {ways[-1]}."
        )

    def count_product(self, source: Source, product: Product, before: int, limit: int) -> Order:
        expected = None

        def tick(found: int = 0) -> None:
            if before + found > limit:
                raise self.refusal(limit)
            progress.report("diagrams", before + found, expected and before + max(expected, found))

        def foresee() -> None:
            nonlocal expected
            expected = search.forecast(product, self.lines, limit, tick)
            if expected is None:
                raise self.refusal(limit)

        rows = search.count(product, self.lines, tick, foresee)
        tick(found := sum(number for _, number in rows))
        if not Contractions(product, self.rules, ()).is_plain:
            return next(iter(tally(self.diagrams(source, product))), Order(product.order, 0, Fraction(0)))
        weight = sum(f.coefficient * (number * product.group // f.symmetry) for f, number in rows)
        return Order(product.order, found, product.coefficient * source.images * weight)

    def _tallied(self, limit: int) -> tuple[Order, ...]:
        orders: list[Order] = []
        found = 0
        # The highest order has the most diagrams, so starting there brings a refusal soonest.
        for order in range(self.vertices, -1, -1):
            before, weight = found, Fraction(0)
            for source, product in self.products(order):
                row = self.count_product(source, product, found, limit)
                found, weight = found + row.diagrams, weight + row.weight
            if found > before:
                orders.insert(0, Order(order, found - before, weight))
        return tuple(orders)

    def count(self) -> tuple[Order, ...]:
        return self.tallied(self.limit or MAX_COUNTED)

    def stream(self) -> Iterator[Diagram]:
        # Counting costs little beside listing, and lets a refusal come before the first diagram.
        orders = self.tallied(self.limit or MAX_LISTED)
        expected, done = sum(row.diagrams for row in orders), 0
        for row in orders:
            for source, product in self.products(row.order):
                for diagram in self.diagrams(source, product):
                    if (done := done + 1) % 100 == 0:
                        progress.report("listing", done, expected)
                    yield diagram

    def has_at_most(self, diagrams: int) -> bool:
        try:
            self.tallied(min(diagrams, self.limit or MAX_LISTED))
        except WickeryError:
            return False
        return True

    def add_up(self) -> Polynomial:
        problem = self.problem
        try:
            return total(problem.polynomial, self.rules, problem.action, self.vertices, self.has_at_most)
        except Abandoned:
            return collect(
                term for d in self.stream() for term in orbit_sum(d.terms, d.perms, self.relabellings)
            )


def _has_functions(problem: Problem) -> bool:
    averaged = (
        item
        for term in problem.polynomial
        for item in term.factors
        if isinstance(item[0], Average) and is_average(item[0])
    )
    vertices = (item for term in problem.action for item in term.factors)
    return any(tensor.derivative for tensor in tensors_of((*averaged, *vertices)))


def expand_gaussian(
    problem: Problem, vertices: int = 0, perms: bool = False, limit: int | None = None
) -> Expansion:
    """The diagrams of a Gaussian problem, through `vertices` vertices of its action.

    More than `limit` diagrams are refused: by default MAX_LISTED in a listing, and MAX_COUNTED in a tally.
    """
    if not 0 <= vertices <= MAX_VERTICES:
        raise WickeryError(f"The number of vertices must be from 0 to {MAX_VERTICES}, and is {vertices}.")
    if limit is not None and limit < 1:
        raise WickeryError(f"The limit on the number of diagrams must be at least 1, and is {limit}.")
    if _has_functions(problem):
        from wickery.wick.functions import expand_functions

        return expand_functions(problem, vertices, perms, limit)
    contractor = Contractor(problem, vertices, perms, limit)
    through = f"Through {vertices} {'vertex' if vertices == 1 else 'vertices'} of the action."
    return Expansion(
        problem.question,
        problem.question_latex,
        contractor.stream,
        contractor.count,
        contractor.add_up,
        contractor.relabellings,
        notes=(through,) if problem.action else (),
        remainder=r"\cdots" if problem.action else "",
    )
