"""How large a power or a product may be."""

from fractions import Fraction
from math import prod

from wickery.algebra.term import Polynomial, indices_of
from wickery.errors import Place, WickeryError
from wickery.notation.syntax import Add, Multiply, Name, Number, Syntax

MAX_EXPONENT = 1000
MAX_FACTORS = 10_000
MAX_BITS = 100_000
MAX_DERIVATIVE = 100


def whole_exponent(node: Syntax) -> int:
    def value(part: Syntax) -> Fraction:
        match part:
            case Number(number):
                return number
            case Add(terms):
                return sum((sign * value(term) for sign, term in terms), Fraction(0))
            case Multiply(factors) if all(side > 0 or value(factor) for side, factor in factors):
                return prod((value(factor) ** side for side, factor in factors), start=Fraction(1))
        raise WickeryError(
            "An exponent must be a whole number.",
            part.place,
            "A transpose belongs inside tr(...). Elsewhere, write the indices." * (part == Name("T")),
        )

    exponent = value(node)
    if exponent.denominator != 1:
        raise WickeryError("An exponent must be a whole number.", node.place)
    if abs(exponent) > MAX_EXPONENT:
        raise WickeryError(f"An exponent may be at most {MAX_EXPONENT:,}.", node.place, "Lower it.")
    return int(exponent)


def check_size(polynomial: Polynomial, exponent: int, place: Place | None) -> None:
    """Refuse a power of this polynomial that would be too large, before it is taken."""
    for term in polynomial:
        factors = sum(abs(power) for _, power in term.factors) + len(set(indices_of(term.factors))) // 4
        bits = max(term.coefficient.numerator.bit_length(), term.coefficient.denominator.bit_length())
        if factors * exponent > MAX_FACTORS or bits * exponent > MAX_BITS:
            raise WickeryError(
                f"A product may have at most {MAX_FACTORS:,} factors, and a number {MAX_BITS:,} bits.",
                place,
                "Lower a power.",
            )
