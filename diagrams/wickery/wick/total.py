"""The sum of all contractions without listing them: draw one line at a time, and merge products that agree.

In a product under way, bare fields are those linked so far in the present average. Its other arguments wait
until a line reaches them, and a vertex appears only when a line does, so nothing disconnected is ever made.

A product is a multiset of pieces that no summed index ties together. What a line makes of one or two pieces
is worked out once, and a piece with no fields left moves into the product's coefficient.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from wickery import progress
from wickery.algebra.arithmetic import MAX_TERMS, collect, joined, merge, scale, times
from wickery.algebra.canonical import bound_indices, canonical, components, numbered
from wickery.algebra.substitution import renamed, sum_over
from wickery.algebra.term import SUMMED, Average, Factor, Monomial, Polynomial, Tensor, Term, monomial
from wickery.errors import WickeryError
from wickery.wick.products import fields_in, first_unused, is_average
from wickery.wick.rules import Rules, line_value, may_pair, species

MAX_LINES = 100_000  # distinct ways of drawing a line, each of which takes a canonical form
FEW_LINES = 200
LONG_PRODUCT = 25  # each so many factors make a line cost as much as one more
MAX_HELD = 1_000_000  # terms in all the products under way

Number = int | Fraction
Pieces = tuple[tuple[int, int], ...]  # the numbers of pieces with their powers, in order
Coefficient = dict[Pieces, Number]  # a polynomial in the pieces that have no fields
# Names of the marks that fields wear on the way. No tensor can be given one.
NEAR, FAR, WAITING = "near end", "far end", "waiting argument"
LOG_Z = Average("<>", ())


class Piece(NamedTuple):
    factors: Monomial
    linked: int  # bare fields
    waiting: int  # fields in the other arguments of the present average
    later: int  # fields in other averages


class Outcome(NamedTuple):
    weight: Number
    closed: Pieces
    open: Pieces


def _product(first: Pieces, second: Pieces) -> Pieces:
    if not first or not second:
        return first or second
    powers = dict(first)
    for piece, power in second:
        powers[piece] = powers.get(piece, 0) + power
    return tuple(sorted([item for item in powers.items() if item[1]]))


def _replaced(term: Term, factor: Factor, by: Iterable[tuple[Factor, int]], weight: int = 1) -> Term:
    """The term with one power of a factor exchanged for others."""
    return Term(term.coefficient * weight, monomial([*term.factors, (factor, -1), *by]))


def _with_next_average(term: Term) -> Term:
    """The term with the first of its averages, if any, made the present one."""
    for factor, _ in term.factors:
        if isinstance(factor, Average) and is_average(factor):
            first, *others = factor.parts
            waiting = ((Average(WAITING, (part,)), 1) for part in others)
            return _replaced(term, factor, (*first, *waiting))
    return term


def _too_large() -> WickeryError:
    return WickeryError(
        f"This sum has more than {MAX_TERMS:,} terms, or takes more than {MAX_HELD:,} terms "
        f"or {MAX_LINES:,} different contractions on the way.",
        fix="Lower a power or --vertices, group relabellings with --perms, or count diagrams with --summary.",
    )


class Abandoned(Exception):
    """Too little merges, and it is quicker to add up the diagrams."""


class Summation:
    def __init__(self, rules: Rules, action: Polynomial, fewer_diagrams: Callable[[int], bool]) -> None:
        self.rules, self.action, self.fewer_diagrams = rules, scale(action, -1), fewer_diagrams
        self.pieces: list[Piece] = []
        self.numbers: dict[Monomial, int] = {}
        self.lines = 0
        self.near_end, self.far_ends = cache(self._near_end), cache(self._far_ends)
        self.outcomes, self.product = cache(self._outcomes), lru_cache(1 << 16)(_product)

    def is_field(self, factor: Factor) -> bool:
        return isinstance(factor, Tensor) and species(factor) in self.rules.turns

    def number(self, factors: Monomial) -> int:
        if factors not in self.numbers:
            fields = Counter[str]()
            for factor, power in factors:
                if isinstance(factor, Average):
                    fields[factor.name] += power * sum(k for part in factor.parts for _, k in part)
                else:
                    fields[""] += power * self.is_field(factor)
            self.numbers[factors] = len(self.pieces)
            self.pieces.append(Piece(factors, fields[""], fields[WAITING], fields["<>"]))
        return self.numbers[factors]

    def outcome(self, term: Term) -> Outcome:
        """A canonical term as numbered pieces."""
        closed, unfinished = Counter[int](), Counter[int]()
        for factors in components(term.factors):
            if bound := sorted(bound_indices(factors), key=lambda index: index.number):
                number, power = self.number(renamed(factors, numbered(bound))), 1
            else:
                ((factor, power),) = factors
                number = self.number(((factor, 1),))
            (unfinished if any(self.pieces[number][1:]) else closed)[number] += power
        weight = term.coefficient if term.coefficient.denominator > 1 else int(term.coefficient)
        return Outcome(weight, tuple(sorted(closed.items())), tuple(sorted(unfinished.items())))

    def term(self, piece: int) -> Term:
        return Term(Fraction(1), self.pieces[piece].factors)

    def ends(self, term: Term, end: str) -> Iterator[Term]:
        """The term with each of its fields in turn marked as one end of a line."""
        for factor, power in term.factors:
            if self.is_field(factor):
                yield _replaced(term, factor, [(Average(end, (((factor, 1),),)), 1)], power)
            elif isinstance(factor, Average) and factor.name == WAITING and end == FAR:
                (part,) = factor.parts
                reached = _replaced(term, factor, part, power)
                for field, exponent in part:
                    yield _replaced(reached, field, [(Average(end, (((field, 1),),)), 1)], exponent)

    def _near_end(self, piece: int) -> Term:
        return Term(Fraction(1), next(self.ends(self.term(piece), NEAR)).factors)

    def _far_ends(self, piece: int | None) -> Polynomial:
        """In a piece, or in a new vertex."""
        terms = self.action if piece is None else (self.term(piece),)
        return collect(marked for term in terms for marked in self.ends(term, FAR))

    def drawn(self, term: Term) -> Iterator[Term]:
        """The term with its two marked ends exchanged for each type of line between them."""
        marks = {f.name: f for f, _ in term.factors if isinstance(f, Average) and f.name in (NEAR, FAR)}
        near, far = (fields_in(marks[end].parts[0])[0][0] for end in (NEAR, FAR))
        rest = Term(term.coefficient, tuple(item for item in term.factors if item[0] not in marks.values()))
        sums = {index for index in near.indices + far.indices if index.kind == SUMMED}
        for number in self.rules.between.get((species(near), species(far)), ()):
            self.lines += 1 + len(term.factors) // LONG_PRODUCT
            if self.lines > MAX_LINES:
                raise _too_large()
            line = line_value(self.rules.types[number], near.indices, far.indices, first_unused(term.factors))
            yield sum_over(joined(rest, line), sums)

    def _outcomes(self, piece: int, other: int | None, within: bool = False) -> list[Outcome]:
        """Of a line from one field of a piece to the same piece, to another, or to a new vertex."""
        # Whittling a piece down takes a round of lines at every size, so the cost goes with its cube.
        fields = sum(self.is_field(factor) for factor, _ in self.pieces[piece].factors)
        if fields**3 > 12 * LONG_PRODUCT * MAX_LINES:
            raise _too_large()
        near = self.near_end(piece)
        marked = self.ends(near, FAR) if within else (times(near, far) for far in self.far_ends(other))
        return [self.outcome(t) for t in collect(term for ends in marked for term in self.drawn(ends))]

    def steps(self, state: Pieces, may_grow: bool) -> Iterator[tuple[int, Pieces, int, Outcome]]:
        """Each way on: the vertices it adds, the pieces it uses up, how often it occurs, and its outcome."""
        linked = [piece for piece, _ in state if self.pieces[piece].linked]
        if not linked:
            if not any(self.pieces[piece].waiting for piece, _ in state):
                piece = state[0][0]
                yield 0, ((piece, -1),), 1, self.outcome(canonical(_with_next_average(self.term(piece))))
            return
        piece = min(linked, key=lambda number: self.pieces[number].linked)
        used = ((piece, -1),)
        for outcome in self.outcomes(piece, None, True):
            yield 0, used, 1, outcome
        for other, copies in _product(state, used):
            for outcome in self.outcomes(piece, other):
                yield 0, self.product(used, ((other, -1),)), copies, outcome
        for outcome in self.outcomes(piece, None) if may_grow else ():
            yield 1, used, 1, outcome

    def look_ahead(self, lines: list[int], orders_left: int) -> None:
        """`lines` has the count after each order. Growth that speeds up is factorial, and will keep on."""
        *_, first, second, third = 1, 1, *(max(count, 1) for count in lines)
        if third > FEW_LINES and third * first >= second * second:
            at_least = third * third**orders_left // second**orders_left
            if self.fewer_diagrams(2 * at_least):
                raise Abandoned
            if third > 5 * FEW_LINES and at_least > MAX_LINES:
                raise _too_large()

    def series(self, starts: Iterable[tuple[int, Term]], vertices: int) -> list[Polynomial]:
        """The sum of terms that have some vertices already, by their final number of vertices."""
        coefficients: dict[tuple[int, Pieces], Coefficient] = {}
        queue: list[tuple[int, int, int, Pieces]] = []
        held = 0

        def add(order: int, state: Pieces, coefficient: Coefficient, weight: Number, closed: Pieces) -> None:
            nonlocal held
            if (order, state) not in coefficients:
                coefficients[order, state] = defaultdict(int)
                # A product comes up only after all those that lead to it.
                fields = sum(sum(self.pieces[piece][1:]) * power for piece, power in state)
                later = sum(self.pieces[piece].later * power for piece, power in state)
                heappush(queue, (order, -fields, -later, state))
            total, product = coefficients[order, state], self.product
            held -= len(total)
            for pieces, value in coefficient.items():
                total[product(pieces, closed)] += value * weight
            held += len(total)

        for order, term in starts:
            weight, closed, state = self.outcome(canonical(_with_next_average(term)))
            add(order, state, {(): 1}, weight, closed)
        sums: list[Polynomial] = [()] * (vertices + 1)
        done, lines = 0, list[int]()
        while queue:
            order, _, _, state = heappop(queue)
            while len(lines) < order:
                lines.append(self.lines)
                self.look_ahead(lines, vertices + 1 - len(lines))
            coefficient = coefficients.pop((order, state))
            progress.report("partial sums", done := done + 1)
            if held > MAX_HELD or len(coefficient) > MAX_TERMS:
                raise _too_large()
            held -= len(coefficient)
            if not state:
                sums[order] = collect(self.written_out(*item) for item in coefficient.items() if item[1])
                continue
            for grown, used, ways, (weight, closed, made) in self.steps(state, order < vertices):
                add(order + grown, _product(_product(state, used), made), coefficient, ways * weight, closed)
        return sums

    def written_out(self, pieces: Pieces, value: Number) -> Term:
        terms = [Term(Fraction(value))]
        for piece, power in pieces:
            factors = self.pieces[piece].factors
            if bound_indices(factors):
                terms += [self.term(piece)] * power
            else:
                terms.append(Term(Fraction(1), ((factors[0][0], power),)))
        return times(*terms)

    def log_z(self, vertices: int) -> list[tuple[int, Term]]:
        """A connected vacuum diagram of k vertices arises k times in the average of one vertex."""
        sums = self.series(((1, term) for term in self.action if vertices), vertices)
        return [(k, term) for k in range(1, vertices + 1) for term in scale(sums[k], Fraction(1, k))]


def _may_be_nonzero(term: Term, rules: Rules, vertices: int) -> bool:
    for factor, _ in term.factors:
        if isinstance(factor, Average) and is_average(factor):
            fields = Counter[tuple[str, str, int]]()
            for field, power in (item for part in factor.parts for item in fields_in(part)):
                fields[species(field)] += power
            lone = len(factor.parts) > 1 and not all(factor.parts)
            if (
                lone
                or any(kind not in rules.turns for kind in fields)
                or not (vertices or may_pair(fields, rules))
            ):
                return False
    return True


def total(
    question: Sequence[Term],
    rules: Rules,
    action: Polynomial,
    vertices: int,
    fewer_diagrams: Callable[[int], bool],
) -> Polynomial:
    """Raises Abandoned if it foresees a long job, and there are fewer diagrams than it would take steps."""
    summation = Summation(rules, action, fewer_diagrams)
    log_z = cache(summation.log_z)
    starts = []
    for term in question:
        if _may_be_nonzero(term, rules, vertices):
            rest = tuple(item for item in term.factors if item[0] not in (LOG_Z, Average("<>", ((),))))
            products = [(0, Term(term.coefficient, rest))]
            for _ in range(dict(term.factors).get(LOG_Z, 0)):
                products = [
                    (order + k, times(product, bubble))
                    for order, product in products
                    for k, bubble in log_z(vertices)
                    if order + k <= vertices
                ]
            starts += products
    return merge(term for terms in summation.series(starts, vertices) for term in terms)
