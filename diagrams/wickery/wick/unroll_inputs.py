"""Put the numbers of the inputs in place of x."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache

from wickery.algebra.arithmetic import collect, multiply, within_limit
from wickery.algebra.canonical import components
from wickery.algebra.substitution import renamed
from wickery.algebra.term import FIXED, FREE, Monomial, Polynomial, Tensor, Term, fixed, tensors_of
from wickery.errors import WickeryError
from wickery.wick.unroll_layers import Layers


def check_inputs(question: Polynomial, layers: Layers) -> None:
    """Refuse a sample, or a component of one, that the inputs do not have."""
    if layers.inputs is None:
        return
    rows, columns = len(layers.inputs), len(layers.inputs[0])
    for tensor in (tensor for term in question for tensor in tensors_of(term.factors)):
        has_samples = {"z": 1, "sigma": 1, "x": 1, "Ghat": 0, "K": 0, "Theta": 0}
        for sample in tensor.indices[has_samples.get(tensor.name, len(tensor.indices)) :]:
            if sample.kind == FREE or sample.kind == FIXED and sample.number >= rows:
                raise WickeryError(
                    f"The inputs have no row {sample.name or sample.number}.",
                    fix=f"Name a row from 0 to {rows - 1}, or leave out --inputs to keep x a symbol.",
                )
        if tensor.name == "x" or (tensor.name, tensor.layer) == ("W", "1"):
            column = tensor.indices[tensor.name == "W"]
            if column.kind == FIXED and column.number >= columns:
                raise WickeryError(
                    f"The inputs have no column {column.number}.",
                    fix=f"Name a column from 0 to {columns - 1}.",
                )


def substituter(layers: Layers) -> Callable[[Polynomial], Polynomial]:
    """The function that writes out every sum that x takes part in, and evaluates x, n@0 and N."""
    if layers.inputs is None:
        return lambda polynomial: polynomial
    inputs = layers.inputs
    sizes = {"N": len(inputs), "n@0": len(inputs[0])}
    scalars = {Tensor("N"): sizes["N"], Tensor("n", layer="0"): sizes["n@0"]}

    def product(term: Term) -> Polynomial:
        return multiply((Term(term.coefficient),), *map(piece, components(term.factors)))

    @cache
    def piece(factors: Monomial) -> Polynomial:
        # Samples go first, since fixing them splits the piece into inner products.
        slots = [(x.indices[k], k) for k in (1, 0) for x in tensors_of(factors) if x.name == "x"]
        for index, slot in (item for item in slots if item[0].bound):
            over = "N" if slot else "n@0"
            if index.name != over and not (index.name.isdigit() and int(index.name) <= sizes[over]):
                raise WickeryError(
                    f"A sum over {index.name} values runs over an index of x that has {sizes[over]}.",
                    fix="Leave out the sum's range.",
                )
            values = range(sizes.get(index.name) or int(index.name))
            within_limit(piece.cache_info().currsize)
            return collect(
                t for k in values for t in product(Term(Fraction(1), renamed(factors, {index: fixed(k)})))
            )
        factor, exponent = factors[0]
        if factor in scalars:
            return (Term(Fraction(scalars[factor]) ** exponent),)
        if isinstance(factor, Tensor) and factor.name == "x" and all(i.kind == FIXED for i in factor.indices):
            column, row = factor.indices
            value = inputs[row.number][column.number]
            if not value and exponent < 0:
                raise WickeryError(f"The question divides by x[{column.number},{row.number}], which is zero.")
            return (Term(value**exponent),) if value else ()
        return (Term(Fraction(1), factors),)

    return lambda polynomial: collect(new for term in polynomial for new in product(term))
