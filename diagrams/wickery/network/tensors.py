"""Named tensors and the cumulants of Ghat that they stand for."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from wickery.algebra.arithmetic import joined, multiply, power
from wickery.algebra.canonical import bound_indices
from wickery.algebra.layers import above, is_parameter, parameter, relayered, uniform
from wickery.algebra.substitution import rename, sum_over
from wickery.algebra.term import (
    FREE,
    LONE,
    SUMMED,
    Average,
    Factor,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    direction,
    monomial,
    product_of,
    summed,
)
from wickery.network.layer import FULLY_CONNECTED
from wickery.network.legs import LIMIT, SHIFT
from wickery.reading.kernels import entry, sides
from wickery.reading.tensors import cumulant_name, plain_name, rank_of, sides_of, tensor_of


def is_named(factor: Factor) -> bool:
    return isinstance(factor, Tensor) and rank_of(factor.name) == len(factor.indices)


def has_layer(tensor: Tensor) -> bool:
    """In a network's problem. A width or a hyperparameter without one is the same in all layers."""
    if is_parameter(tensor):
        return bool(tensor.layer)
    return bool(tensor.derivative) or tensor.name in ("z", "W", "b", "Ghat", "Kinv") or is_named(tensor)


def shifted(factors: Monomial, steps: int) -> Monomial:
    def label(tensor: Tensor) -> str:
        moved = above(tensor.layer, steps) if has_layer(tensor) else tensor.layer
        return moved or "l" * (is_parameter(tensor) and has_layer(tensor))

    return relayered(factors, label)


def _widths(entries: int, layer: str, sign: int) -> Term:
    """A cumulant of k entries is named with n^(k-1) taken out, and the shift of one entry's mean with n."""
    return Term(Fraction(1), ((parameter("n", above(layer, -1)), sign * max(entries - 1, 1)),))


def entries_tensor(entries: Sequence[Tensor], at_limit: bool = False) -> Term:
    """The cumulant of entries by its name. For a lone entry, that is its limit, or else its mean less that."""
    layer = entries[0].layer
    fields = [(sample, directions) for ghat in entries for sample, *directions in sides(ghat)]
    if at_limit:
        return product_of(tensor_of("K", fields, layer))
    return joined(
        product_of(tensor_of(cumulant_name(len(entries)), fields, layer)), _widths(len(entries), layer, -1)
    )


def entries_of(tensor: Tensor) -> list[Tensor]:
    fields = [(sample, *(direction(ord(tie)) for tie in ties)) for sample, ties in sides_of(tensor)]
    return [entry(first, second, tensor.layer) for first, second in zip(fields[::2], fields[1::2])]


def opened(tensor: Tensor) -> Term:
    """A named tensor as the average that the engine expands."""
    entries, plain = entries_of(tensor), plain_name(tensor)
    name = {"K": LIMIT, "G1": SHIFT}.get(plain, "E")
    average = Average(name, tuple(sorted(((ghat, 1),) for ghat in entries)))
    if plain in ("K", "G"):
        return product_of(average)
    return joined(product_of(average), _widths(len(entries), tensor.layer, 1))


def definition(tensor: Tensor) -> Polynomial:
    """A named tensor in means and cumulants of Ghat, and in limits, which stand for themselves."""
    plain = plain_name(tensor)
    if plain == "K":
        return (product_of(tensor),)
    if plain != "G1":
        return (opened(tensor),)
    mean, limit = (tensor_of(name, sides_of(tensor), tensor.layer) for name in ("G", "K"))
    width = _widths(1, tensor.layer, 1)
    return joined(width, opened(mean)), joined(width, product_of(limit, coefficient=-1))


def written_out(polynomial: Polynomial, by_layer: bool) -> Polynomial:
    """With each named tensor replaced by its definition."""

    def defined(factor: Factor) -> Polynomial | None:
        if not isinstance(factor, Tensor) or not is_named(factor):
            return None
        return tuple(t if by_layer else Term(t.coefficient, uniform(t.factors)) for t in definition(factor))

    return tuple(result for term in polynomial for result in substituted(term, defined))


def on_inputs(term: Term) -> Polynomial:
    """In layer 0, sigma is the input, which has no derivative along a direction."""
    factors = []
    for factor, times in term.factors:
        if isinstance(factor, Tensor) and factor.name == "z":
            return ()
        is_input = isinstance(factor, Tensor) and factor.name == "sigma"
        factors.append(
            (Tensor("x", factor.indices) if isinstance(factor, Tensor) and is_input else factor, times)
        )
    return (Term(term.coefficient, monomial(factors)),)


def first_layer(tensor: Tensor) -> Polynomial:
    """A named tensor of layer 1, in the inputs."""
    if plain_name(tensor) not in ("K", "G"):
        return ()
    component, per_component = summed(0, "n@0"), Term(Fraction(1), ((Tensor("n", layer="0"), -1),))
    shares = (rename(term, {LONE: component}) for term in FULLY_CONNECTED.share(*entries_of(tensor)))
    return tuple(
        sum_over(joined(per_component, term), {component}) for share in shares for term in on_inputs(share)
    )


def substituted(term: Term, replacement: Callable[[Factor], Polynomial | None]) -> Polynomial:
    """The term with some factors replaced. Each replacement has sums and directions of its own."""
    if all(exponent < 0 or replacement(factor) is None for factor, exponent in term.factors):
        return (term,)
    # While they are multiplied, the term's own bound indices are held as free ones.
    held = {
        i: Index(FREE, 1 + k, i.name if i.kind == SUMMED else "#")
        for k, i in enumerate(bound_indices(term.factors))
    }
    kept, replaced = [], []
    for factor, exponent in rename(term, held).factors:
        new = replacement(factor) if exponent > 0 else None
        if new is None:
            kept.append((factor, exponent))
        else:
            replaced.append(power(new, exponent))
    results = []
    for result in multiply((Term(term.coefficient, tuple(kept), term.copies),), *replaced):
        first = 1 + max((index.number for index in bound_indices(result.factors)), default=0)
        back = {
            stand_in: index._replace(number=first + k) for k, (index, stand_in) in enumerate(held.items())
        }
        results.append(
            sum_over(rename(result, back), {index for index in back.values() if index.kind == SUMMED})
        )
    return tuple(results)
