"""The term: a rational coefficient times indexed factors, summed over its dummy indices.

Indices and factors are named tuples of strings and integers, so they hash fast and sort as they are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

FIXED, FREE, SUMMED, DIRECTION = range(4)


class Index(NamedTuple):
    """Make one with `fixed`, `free`, `summed` or `direction`."""

    kind: int
    number: int
    name: str  # of a free index; for a summed one, of its range: "n", "N", "m", "n@2" or "3"

    @property
    def bound(self) -> bool:
        """Whether renaming it leaves its term the same."""
        return self.kind >= SUMMED

    @property
    def pending(self) -> bool:
        """Whether it is free only until the reader reaches its sum. Its name is then its range."""
        return self.kind == FREE and self.number > 0


def fixed(number: int) -> Index:
    return Index(FIXED, number, "")


def free(name: str) -> Index:
    return Index(FREE, 0, name)


def summed(number: int, over: str) -> Index:
    return Index(SUMMED, number, over)


def direction(number: int) -> Index:
    """A Gaussian direction in parameter space. It occurs twice in its term."""
    return Index(DIRECTION, number, "")


# The neuron of z[a], and of everything inside a one-neuron average. Printers leave it out.
LONE = fixed(-1)


class Tensor(NamedTuple):
    """A scalar, a tensor, a field, or a function of one neuron's preactivations.

    `pattern` is the symmetry of the indices (see `pattern.py`), and empty when there is none: G has "(..)".

    `layer` is as typed after the @, such as "l+1" or "3". It is "" for layer l, but "l" in n@l and CW@l.

    z has the indices (neuron, sample, *directions). A function has (neuron, *samples), and `derivative`
    gives its order in each sample: sigma'[i,a] is Tensor("sigma", (i, a), derivative=(1,)).
    """

    name: str
    indices: tuple[Index, ...] = ()
    pattern: str = ""
    layer: str = ""
    derivative: tuple[int, ...] = ()


class Average(NamedTuple):
    """The joint cumulant of `parts`, which for one part is its mean.

    The name is "<>" for a Gaussian or one-neuron average, and "E" for one over a network's parameters.
    An engine's own names must be ones that no tensor can have, since factors are sorted by name.
    Each of `lines` is a tuple of samples, and differentiates by their z inside one moment of the cumulant.
    A lone moment keeps all its derivatives in one line: <diff[p,q,r,s](…)>.
    """

    name: str
    parts: tuple[Monomial, ...]
    lines: tuple[tuple[Index, ...], ...] = ()


Factor = Tensor | Average
Monomial = tuple[tuple[Factor, int], ...]  # factors with their powers, which may be negative for constants


@dataclass(frozen=True, slots=True)
class Term:
    """Every SUMMED index in `factors` is summed, once, around the whole term."""

    coefficient: Fraction
    factors: Monomial = ()
    # How many products of the typed expression were merged into this one. Multiplicities count them.
    copies: int = field(default=1, compare=False)


Polynomial = tuple[Term, ...]
ONE: Polynomial = (Term(Fraction(1)),)


def delta(first: Index, second: Index) -> Tensor:
    return Tensor("delta", (first, second) if first <= second else (second, first), "(..)")


def size(over: str) -> Term:
    """The number of values in a range."""
    if over.isdigit():
        return Term(Fraction(over))
    name, _, layer = over.partition("@")
    return Term(Fraction(1), ((Tensor(name, layer=layer), 1),))


def monomial(factors: Iterable[tuple[Factor, int]]) -> Monomial:
    """The factors in order, with equal ones merged."""
    powers: dict[Factor, int] = {}
    for factor, power in factors:
        powers[factor] = powers.get(factor, 0) + power
    return tuple(sorted([item for item in powers.items() if item[1]]))


def product_of(*factors: Factor, coefficient: Fraction | int = 1) -> Term:
    return Term(Fraction(coefficient), monomial((factor, 1) for factor in factors))


def indices_of(factors: Monomial) -> Iterator[Index]:
    """Every index where it stands, inside averages too. A power does not repeat them."""
    for factor, _ in factors:
        if isinstance(factor, Tensor):
            yield from factor.indices
        else:
            for line in factor.lines:
                yield from line
            for part in factor.parts:
                yield from indices_of(part)


def tensors_of(factors: Monomial) -> Iterator[Tensor]:
    """Every tensor, inside averages too."""
    for factor, _ in factors:
        if isinstance(factor, Tensor):
            yield factor
        else:
            for part in factor.parts:
                yield from tensors_of(part)


def n_power(term: Term) -> int:
    """The power of the hidden widths, all taken together. The input's dimension n@0 is not one of them."""
    return sum(
        power
        for factor, power in term.factors
        if isinstance(factor, Tensor) and factor.name == "n" and factor.layer != "0" and not factor.indices
    )


Renaming = Mapping[Index, Index]
