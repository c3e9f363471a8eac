"""What an index ranges over, read from the slots it stands in, and traces written out as sums."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from wickery.errors import WickeryError
from wickery.notation.syntax import (
    Add,
    Bracket,
    Call,
    Multiply,
    Name,
    Number,
    Operator,
    Power,
    Slot,
    Syntax,
    children,
    flat,
)
from wickery.numeric.sampling.names import signature
from wickery.numeric.sampling.observables import fresh

SAMPLES = -1  # an index ranges over these, or over a layer's neurons, where layer 0 is the input
MAX_POWER = 100
MAX_CASES = 5000


def layer_of(label: str, top: int) -> int:
    return top + int(label[1:] or 0) if label[:1] in ("", "l") else int(label)


def as_name(node: Call) -> Name:
    """sigma(z[i,a]) as sigma[i,a]."""
    match node:
        case Call(Name("sigma", (), primes, layer), (Name("z", slots, 0, own),)) if (
            not layer or not own or layer == own
        ):
            return Name("sigma", slots, primes, layer or own, place=node.place)
    raise WickeryError(
        f"The function {node.function.name} is symbolic here, so it cannot be sampled.",
        node.place,
        "Write it out in z and sigma.",
    )


def uses(node: Syntax, top: int, bound: frozenset[str] = frozenset()) -> Iterator[tuple[Slot, int | Slot]]:
    """Each index that is not bound inside, with its range, or with its partner if it stands in a delta."""
    if isinstance(node, Call):
        node = as_name(node)
    if isinstance(node, Name):
        layer, slots = layer_of(node.layer, top), flat(node.slots)
        ranges: dict[str, int] = {"s": SAMPLES, "x": 0, "n": layer, "m": layer - 1}
        for k, (slot, kind) in enumerate(zip(slots, signature(node))):
            if slot.name not in bound:
                yield slot, slots[1 - k] if kind == "?" else ranges[kind]
        return
    if isinstance(node, Operator) and node.name == "tr":
        yield from uses(trace_as_sum(node), top, bound)
        return
    if isinstance(node, Operator) and node.name == "sum":
        bound |= {str(slot.name) for slot in flat(node.slots)}
    if isinstance(node, Operator) and node.name == "diff":
        yield from ((slot, SAMPLES) for slot in flat(node.slots) if slot.name not in bound)
    for child in children(node):
        yield from uses(child, top, bound)


def ranges_of(name: str | int, body: Syntax, top: int, outer: dict[str, int]) -> set[int]:
    """The ranges of the slots that an index stands in, or is tied to by deltas. `outer` holds known ones."""
    found, tied, waiting = set(), {name}, [name]
    places = list(uses(_without_sums(body), top))
    while waiting:
        current = waiting.pop()
        for slot, kind in places:
            if slot.name != current:
                continue
            if isinstance(kind, int):
                found.add(kind)
            elif isinstance(kind.name, str) and kind.name not in tied:
                tied.add(kind.name)
                waiting.append(kind.name)
    own = {kind for slot, kind in uses(body, top) if slot.name == name and isinstance(kind, int)}
    return own or found | {
        outer[other] for other in tied - {name} if isinstance(other, str) and other in outer
    }


def numbered_neurons(node: Syntax, top: int) -> set[int]:
    return {slot.name for slot, kind in uses(node, top) if isinstance(slot.name, int) and kind != SAMPLES}


class Free(NamedTuple):
    """A question's free indices, in order of first appearance."""

    ranges: dict[str, int]
    cases: list[dict[str, int]]  # the neurons numbered, once for each way in which they can coincide

    @property
    def samples(self) -> tuple[str, ...]:
        return tuple(name for name, over in self.ranges.items() if over == SAMPLES)


def free_indices(tree: Syntax, top: int) -> Free:
    slots = {slot.name: slot for slot, _ in uses(tree, top) if isinstance(slot.name, str)}
    numbered = numbered_neurons(tree, top)
    free = Free({}, [{}])
    for name, slot in slots.items():
        found = ranges_of(name, tree, top, {}) or {top}
        if 0 in found:
            fix = "Give it a number, or sum over it."
            raise WickeryError(f"The index {name} is a free component of the input.", slot.place, fix)
        if SAMPLES in found and len(found) > 1:
            raise WickeryError(f"The index {name} is both a neuron and a sample.", slot.place, "Rename one.")
        free.ranges[name] = max(found)
        if SAMPLES not in found:
            free.cases[:] = [
                case | {name: neuron}
                for case in free.cases
                for taken in [numbered | set(case.values())]
                for neuron in [*sorted(taken), max(taken, default=-1) + 1]
            ]
        if len(free.cases) > MAX_CASES:
            cause = f"The free neurons can coincide in more than {MAX_CASES:,} ways, which is the limit."
            raise WickeryError(cause, slot.place, "Give some of them numbers, as in z[0,a] z[1,a].")
    return free


def _without_sums(node: Syntax) -> Syntax:
    """All the names in an expression side by side, so that deltas can be followed into inner sums."""
    if isinstance(node, Name | Call) or (isinstance(node, Operator) and node.name == "tr"):
        return node
    return Multiply(tuple((1, _without_sums(child)) for child in children(node)))


def is_averaged(name: str, node: Syntax, top: int) -> bool:
    """Whether the index stands inside an average."""
    if isinstance(node, Bracket):
        return any(slot.name == name for slot, _ in uses(node, top))
    if isinstance(node, Operator) and node.name == "tr":
        return False
    return any(is_averaged(name, child, top) for child in children(node))


def whole_power(node: Power) -> int:
    match node.exponent:
        case Number(value) | Add(((1, Number(value)),)):
            power = value
        case Add(((-1, Number(value)),)):
            power = -value
        case _:
            raise WickeryError("An exponent must be a whole number.", node.exponent.place)
    if power.denominator != 1 or abs(power) > MAX_POWER:
        raise WickeryError(f"An exponent must be a whole number up to {MAX_POWER}.", node.exponent.place)
    return int(power)


def trace_as_sum(trace: Operator) -> Syntax:
    def is_matrix(node: Syntax) -> bool:
        if isinstance(node, Name):
            return not node.slots and node.name not in ("n", "N", "CW", "Cb", "lambdaW", "lambdab")
        return not isinstance(node, Operator) and any(map(is_matrix, children(node)))

    def index() -> Slot:
        return Slot(f"trace index {fresh()}", place=trace.place)

    def chain(factors: list[Syntax], row: Slot, column: Slot) -> Syntax:
        ends = [row, *(index() for _ in factors[1:]), column]
        product = Multiply(tuple((1, entry(f, a, b)) for f, a, b in zip(factors, ends, ends[1:])))
        return Operator("sum", tuple(ends[1:-1]), product, place=trace.place)

    def entry(node: Syntax, row: Slot, column: Slot) -> Syntax:
        match node:
            case Name() if is_matrix(node):
                return replace(node, slots=(row, column))
            case Power(base, Name("T")):
                return entry(base, column, row)
            case Power(base, _) if is_matrix(base) and whole_power(node) > 0:
                return chain([base] * whole_power(node), row, column)
            case Add(terms):
                return Add(tuple((sign, entry(term, row, column)) for sign, term in terms))
            case Multiply(factors) if is_matrix(node) and all(s > 0 for s, f in factors if is_matrix(f)):
                scalars = tuple((sign, f) for sign, f in factors if not is_matrix(f))
                return Multiply((*scalars, (1, chain([f for _, f in factors if is_matrix(f)], row, column))))
        raise WickeryError("A trace holds a product of matrices, as in tr(W W^T).", node.place)

    diagonal = index()
    return Operator("sum", (diagonal,), entry(trace.body, diagonal, diagonal), place=trace.place)
