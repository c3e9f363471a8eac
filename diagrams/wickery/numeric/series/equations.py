"""Each unknown in terms of the layer below, from the diagrams of the network engine.

Stage l applies the rule to layer l. Its unknowns are cumulants of the entries Ghat@(l+1) and of factors in layers
up to l. Stage 0 is the inputs. Labels such as "l-1" count from the stage, and numbers from the inputs.
"""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product

from wickery.algebra.calculus import moments
from wickery.algebra.canonical import canonical, canonical_order
from wickery.algebra.layers import above, is_parameter, level, relayered
from wickery.algebra.substitution import renamed, renamed_factor
from wickery.algebra.term import (
    SUMMED,
    Average,
    Factor,
    Index,
    Monomial,
    Tensor,
    Term,
    indices_of,
    summed,
    tensors_of,
)
from wickery.errors import WickeryError
from wickery.network.layer import FULLY_CONNECTED
from wickery.network.step import step
from wickery.network.tensors import definition, entries_of
from wickery.numeric.gaussian import Profile
from wickery.numeric.series.sums import (
    UNIT,
    Given,
    Quantity,
    Sum,
    Use,
    added,
    multiplied,
    sample,
    single,
    slot_of,
)
from wickery.reading.kernels import entry
from wickery.reading.tensors import plain_name

CACHE = 1 << 17
MAX_CORRECTIONS = 5
ANY_STAGE = 10**8


def _slots(factors: Monomial) -> tuple[int, ...]:
    return tuple(sorted({slot for index in indices_of(factors) if (slot := slot_of(index)) is not None}))


@lru_cache(maxsize=CACHE)
def unknown(factors: Monomial, power: int) -> Use:
    """The coefficient of 1/n^power in a product whose samples are `sample`s."""
    slots = _slots(factors)
    renaming = {sample(slot): sample(rank) for rank, slot in enumerate(slots)}
    standard = canonical(Term(Fraction(1), renamed(factors, renaming))).factors
    return Use(Quantity("unknown", len(slots), standard, power), slots)


def _from_below(factor: Factor, power: int) -> Sum:
    factors = relayered(((factor, 1),), lambda t: t.layer if t.layer.isdigit() else above(t.layer, 1))
    return single(unknown(factors, power))


def kernel_entry(rank: int) -> Quantity:
    """The unknown that is K on one sample, or between two."""
    return unknown(((Average("E", (((entry([sample(0)], [sample(rank - 1)], "l+1"), 1),),)), 1),), 0).quantity


def _given(name: str, layer: str = "", slots: tuple[int, ...] = (), neuron: int = 0) -> Use:
    return Use(Quantity("given", len(slots), Given(name, layer, neuron)), slots)


@lru_cache(maxsize=CACHE)
def first_power(factor: Factor, exponent: int) -> int:
    """A power of 1/n before which the factor has no terms."""
    if isinstance(factor, Tensor):
        return -exponent if factor.name == "n" and factor.layer != "0" else 0
    if factor.name != "E":
        return 0
    entries = sum(all(inner.name == "Ghat" for inner, _ in part) for part in factor.parts)
    return exponent * (entries - (entries == len(factor.parts)))


def _moment(average: Average) -> Sum:
    (inside,), derivatives = average.parts, Counter(index for line in average.lines for index in line)
    profiles: dict[Index, Profile] = {}
    for tensor, exponent in inside:
        assert isinstance(tensor, Tensor)
        own = tensor.indices[1]
        orders, z_power, _ = profiles.get(own, Profile())
        orders = tuple(sorted(orders + tensor.derivative * exponent))
        profiles[own] = Profile(orders, z_power + exponent * (tensor.name == "z"), derivatives[own])
    if not derivatives.keys() <= profiles.keys():
        return {}
    integrand = tuple(profile for _, profile in sorted(profiles.items()))
    return single(Use(Quantity("moment", len(integrand), integrand), _slots(inside)))


def _tensor(tensor: Tensor, power: int) -> Sum:
    slots = _slots(((tensor, 1),))
    if tensor.name == "n" and tensor.layer != "0":
        return single(_given("ratio", tensor.layer), -1) if power == -1 else {}
    if tensor.name == "x":
        return {} if power else single(_given("x", slots=slots, neuron=tensor.indices[0].number))
    if tensor.name == "delta":
        return {} if power or slots[1:] else UNIT
    if not tensor.indices or (tensor.name, tensor.layer) == ("Kinv", ""):
        return {} if power else single(_given(tensor.name, tensor.layer, slots))
    if tensor.name == "Kinv":
        return {} if power else _from_below(tensor, 0)
    if plain_name(tensor) == "K":
        return {} if power else _from_below(Average("E", (((entries_of(tensor)[0], 1),),)), 0)
    return added((term.coefficient, _product(term.factors, power)) for term in definition(tensor))


@lru_cache(maxsize=CACHE)
def _factor(factor: Factor, exponent: int, power: int) -> Sum:
    """The coefficient of 1/n^power in a power of one factor."""
    start = first_power(factor, exponent)
    if power < start:
        return {}
    if exponent == -1:
        return _reciprocal(factor, power)
    if exponent != 1:
        return _product(((factor, exponent // 2), (factor, exponent - exponent // 2)), power)
    if isinstance(factor, Tensor):
        return _tensor(factor, power)
    if factor.name == "E":
        return _from_below(factor, power)
    if power:
        return {}
    if any(tensor.layer for tensor in tensors_of(((factor, 1),))):
        return _from_below(factor, 0)
    if factor.parts[1:]:
        return added((term.coefficient, _product(term.factors, 0)) for term in moments(factor))
    return _moment(factor)


def _reciprocal(factor: Factor, power: int) -> Sum:
    start = first_power(factor, 1)
    leading = _factor(factor, 1, start)
    if len(leading) != 1:
        raise WickeryError("This divides by a sum, or by zero.", fix="Evaluate the divisor by itself.")
    ((uses, coefficient),) = leading.items()
    inverse = {tuple((use, -exponent) for use, exponent in uses): 1 / coefficient}
    if power == -start:
        return inverse
    rest = (
        (-1, multiplied(_factor(factor, 1, start + k), _factor(factor, -1, power - k)))
        for k in range(1, power + start + 1)
    )
    return multiplied(inverse, added(rest))


@lru_cache(maxsize=CACHE)
def _product(factors: Monomial, power: int) -> Sum:
    """The coefficient of 1/n^power in a product with no sums."""
    if not factors:
        return {} if power else UNIT
    first, rest = factors[0], factors[1:]
    if not rest:
        return _factor(*first, power)
    parts = [
        (1, multiplied(own, _product(rest, power - k)))
        for k in range(first_power(*first), power - sum(first_power(*item) for item in rest) + 1)
        if (own := _factor(*first, k))
    ]
    return parts[0][1] if len(parts) == 1 else added(parts)


@lru_cache(maxsize=CACHE)
def _placed(factor: Factor, index: Index, value: Index) -> Factor:
    return renamed_factor(factor, {index: value})


def _summed_out(factors: Monomial) -> Counter[Monomial]:
    """The sum over the samples on a term's lines. A line sees only the samples of its own blob."""
    choices: dict[Index, set[Index]] = {}
    for blob, _ in factors:
        if isinstance(blob, Average) and blob.lines:
            own = {sample(slot) for part in blob.parts for slot in _slots(part)}
            for index in (index for line in blob.lines for index in line if index.kind == SUMMED):
                choices[index] = choices.get(index, own) & own
    # One sample at a time, and vertex by vertex, so that what their symmetry makes equal merges early.
    vertices = tuple(item for item in factors if isinstance(item[0], Tensor))
    terms = Counter([factors])
    for index in dict.fromkeys(i for i in indices_of(vertices + factors) if i in choices):
        holds = [index in indices_of((item,)) for item in factors]
        before, terms = terms, Counter()
        for (term, count), value in product(before.items(), sorted(choices[index])):
            terms[tuple([(_placed(f, index, value) if h else f, k) for (f, k), h in zip(term, holds)])] += (
                count
            )
    return terms


def _term(factors: Monomial, power: int) -> Sum:
    if power < sum(first_power(*item) for item in factors):
        return {}
    return added((count, _product(placed, power)) for placed, count in _summed_out(factors).items())


@lru_cache(maxsize=CACHE)
def _diagrams(factors: Monomial, power: int, stage: int) -> Sum:
    """The rule of one layer, applied to a cumulant. The engine knows the first layer by its number."""
    if power - first_power(*factors[0]) > MAX_CORRECTIONS:
        raise WickeryError(
            f"This needs an average through 1/n^{power}, and the limit is {MAX_CORRECTIONS} orders past its first.",
            fix="Lower --order. Each sum over neurons takes one order more.",
        )
    labels = {t.layer: str(stage + level(t.layer)) for t in tensors_of(factors) if not t.layer.isdigit()}
    back = {new: old for old, new in labels.items()}
    back |= {str(stage + height): above("", height) for height in (-1, 0, 1) if stage + height}
    try:
        terms = step(Term(Fraction(1), _relabelled(factors, labels)), power)
    except WickeryError as error:  # the engine's fix names options that evaluate does not have
        raise WickeryError(
            error.cause, fix="Lower --order, or ask for a correlator of fewer factors."
        ) from None
    return added((term.coefficient, _term(_relabelled(term.factors, back), power)) for term in terms)


def _relabelled(factors: Monomial, labels: dict[str, str]) -> Monomial:
    return relayered(factors, lambda tensor: labels.get(tensor.layer, tensor.layer))


@lru_cache(maxsize=CACHE)
def _moved(use: Use, slots: tuple[int, ...]) -> Use:
    """The same, when the equation's sample k is called slots[k]."""
    quantity, places = use.quantity, [slots[slot] for slot in use.slots]
    if places == sorted(places):
        return Use(quantity, tuple(places))
    if quantity.kind == "unknown":
        renaming = {sample(rank): sample(place) for rank, place in enumerate(places)}
        return unknown(renamed(quantity.what, renaming), quantity.power)
    if quantity.kind == "moment":
        quantity = quantity._replace(what=tuple(profile for _, profile in sorted(zip(places, quantity.what))))
    return Use(quantity, tuple(sorted(places)))


def _is_due(factors: Monomial) -> bool:
    """Whether it is a cumulant to which this stage applies the rule."""
    if len(factors) != 1 or factors[0][1] != 1 or factors[0][0].name != "E":
        return False
    return any(not t.layer.isdigit() and level(t.layer) == (t.name == "Ghat") for t in tensors_of(factors))


def _from_inputs(factor: Factor) -> Sum:
    """An entry of the first layer's Ghat. In its share, sigma is the input, and has no derivatives."""
    assert isinstance(factor, Tensor)
    terms = []
    for term in FULLY_CONNECTED.share(factor):
        constants = tuple(
            item for item in term.factors if isinstance(item[0], Tensor) and is_parameter(item[0])
        )
        rest = tuple(item for item in term.factors if item not in constants)
        if all(tensor.derivative == (0,) for tensor in tensors_of(rest)):
            inputs = single(_given("x.x", slots=_slots(rest))) if rest else UNIT
            terms.append((term.coefficient, multiplied(_product(constants, 0), inputs)))
    return added(terms)


@lru_cache(maxsize=CACHE)
def equation(quantity: Quantity, stage: int | None) -> Sum:
    """The `stage` matters at 0 and 1, and within one of a numbered layer. Elsewhere it may be None."""
    factors, power = quantity.what, quantity.power
    if stage is not None:

        def label(tensor: Tensor) -> str:
            near = tensor.layer.isdigit() and int(tensor.layer) >= stage - 1 and tensor.indices
            return above("", int(tensor.layer) - stage) if near else tensor.layer

        factors = relayered(factors, label)
    if stage == 0:
        ((average, _),) = factors
        if power or average.parts[1:]:
            return {}
        return reduce(
            multiplied, (_from_inputs(f) for f, exponent in average.parts[0] for _ in range(exponent))
        )
    if not _is_due(factors):
        return _term(factors, power)
    # Unknowns that differ only in the order of their samples share one derivation.
    loose = {sample(slot): summed(-1 - slot, "N") for slot in range(quantity.rank)}
    slots = tuple(-1 - index.number for index in canonical_order(renamed(factors, loose)) if index.number < 0)
    standard = unknown(renamed(factors, {sample(slot): sample(k) for k, slot in enumerate(slots)}), power)
    # The first layer rests on the inputs, and the lines on its weights cost no order. All others are alike.
    low = stage == 1 or (stage == 2 and any(tensor.name == "W" for tensor in tensors_of(factors)))
    terms = _diagrams(standard.quantity.what, power, stage if stage and low else ANY_STAGE)
    return {tuple((_moved(use, slots), k) for use, k in uses): c for uses, c in terms.items()}
