"""A syntax tree as a polynomial in the cumulants of a sampled network."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, product

from wickery.errors import Place, WickeryError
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
    flat,
)
from wickery.numeric.network import Network
from wickery.numeric.sampling import indices
from wickery.numeric.sampling import observables as obs
from wickery.numeric.sampling.indices import SAMPLES, Free
from wickery.numeric.sampling.limit import Limit
from wickery.numeric.sampling.names import definition, signature
from wickery.numeric.sampling.observables import PREACTIVATION, Field, Monomial, Polynomial
from wickery.progress import report

LONE = 10**10  # the neuron of z[a], which differs from every one that can be typed
MAX_STEPS = 2_000_000
MAX_ENTRIES = 50_000


@dataclass(frozen=True)
class Scope:
    top: int  # the layer of a name without @
    values: Mapping[str, int] = field(default_factory=dict)
    ranges: dict[str, int] = field(default_factory=dict)
    average: str = ""  # the innermost one: "E", "<>", or none yet

    def bind(self, name: str, value: int, over: int) -> Scope:
        return replace(self, values={**self.values, name: value}, ranges={**self.ranges, name: over})


class Reader:
    def __init__(self, network: Network) -> None:
        self.network, self.limit = network, Limit(network)
        self.steps = count()
        self.divisors: list[Polynomial] = []  # averages that divide, with the inner ones first

    def entries(self, tree: Syntax, top: int, free: Free) -> Iterator[Polynomial]:
        """The polynomial for each case of the free neurons and each choice of the free samples."""
        samples = range(len(self.network.inputs))
        if (total := len(free.cases) * len(samples) ** len(free.samples)) > MAX_ENTRIES:
            raise WickeryError(
                f"The free indices make {total:,} entries, and the limit is {MAX_ENTRIES:,}.",
                fix="Use fewer inputs, or give some of the indices by number.",
            )
        for done, (case, rows) in enumerate(product(free.cases, product(samples, repeat=len(free.samples)))):
            report("Writing out the entries", done, total)
            yield self.read(tree, Scope(top, case | dict(zip(free.samples, rows)), free.ranges))

    def read(self, node: Syntax, scope: Scope) -> Polynomial:
        if next(self.steps) > MAX_STEPS:
            raise obs.too_many_terms()
        match node:
            case Number(value):
                return obs.constant(float(value))
            case Name():
                return self.name(node, scope)
            case Call():
                return self.name(indices.as_name(node), scope)
            case Add(terms):
                return obs.add((sign, self.read(term, scope)) for sign, term in terms)
            case Multiply(factors):
                return obs.multiply((self.power(f, sign, scope) for sign, f in factors), node.place)
            case Power(base, _):
                return self.power(base, indices.whole_power(node), scope)
            case Bracket(name, arguments):
                inside = replace(scope, average="<>" if name == "<>" else "E")
                copies = arguments * 2 if name == "Var" else arguments
                return obs.cumulant([self.read(argument, inside) for argument in copies], node.place)
            case Operator("sum", slots, body):
                return self.sum(flat(slots), body, scope)
            case Operator("tr"):
                return self.read(indices.trace_as_sum(node), scope)
            case Operator("grad", slots, body) if scope.average == "E":
                return obs.along(self.read(body, scope), [str(slot.name) for slot in flat(slots)])
            case Operator("diff", slots, body) if scope.average == "<>":
                result = self.read(body, scope)
                for slot in flat(slots):
                    result = obs.by_preactivation(result, self.index(slot, SAMPLES, scope))
                return result
            case Operator("perms"):
                raise WickeryError("A sum over perms cannot be sampled.", node.place, "Write its terms out.")
        assert isinstance(node, Operator)
        raise WickeryError(
            f"{node.name} belongs inside {'<...>' if node.name == 'diff' else 'E[...]'}.", node.place
        )

    def power(self, base: Syntax, exponent: int, scope: Scope) -> Polynomial:
        if exponent == 1:
            return self.read(base, scope)
        if exponent >= 0:  # each copy is read afresh, so that it has its own sums and directions
            return obs.multiply((self.read(base, scope) for _ in range(exponent)), base.place)
        divisor = self.read(base, scope)
        if not divisor:
            raise WickeryError("This divides by zero.", base.place)
        if any(monomial.fields for monomial in divisor):
            raise WickeryError("Only a constant or an average can divide.", base.place)
        if set(divisor) == {Monomial()}:
            return obs.constant(divisor[Monomial()] ** exponent)
        if divisor not in self.divisors:
            self.divisors.append(divisor)
        return {Monomial((obs.reciprocal(self.divisors.index(divisor)),) * -exponent): 1.0}

    def size(self, over: int) -> int:
        return len(self.network.inputs) if over == SAMPLES else self.network.width(over)

    def index(self, slot: Slot, over: int, scope: Scope) -> int:
        value = slot.name if isinstance(slot.name, int) else scope.values[slot.name]
        if over <= 0 and not 0 <= value < self.size(over):
            kind = "sample" if over == SAMPLES else "column"
            raise WickeryError(
                f"There is no {kind} {value}: the inputs have {self.size(over)}.",
                slot.place,
                f"{kind.capitalize()}s count from 0 to {self.size(over) - 1}.",
            )
        return value

    def sum(self, slots: tuple[Slot, ...], body: Syntax, scope: Scope) -> Polynomial:
        if not slots:
            return self.read(body, scope)
        name, rest = str(slots[0].name), Operator("sum", slots[1:], body)
        over, size = self.range_of(slots[0], rest, scope)
        averaged = not scope.average or indices.is_averaged(name, rest, scope.top)
        if over > 0 and size == self.size(over) and not averaged:
            dummy = -obs.fresh()
            return obs.sum_over(self.read(rest, scope.bind(name, dummy, over)), dummy, size)
        if over > 0 and size == self.size(over) and not scope.average:
            # Outside the averages, all the neurons that have not been named yet are alike.
            named = {v for other, v in scope.values.items() if scope.ranges[other] > 0}
            named |= indices.numbered_neurons(rest, scope.top)
            choices = [(1, value) for value in sorted(named)] + [
                (size - len(named), max(named, default=0) + 1)
            ]
        elif size > obs.MAX_TERMS:
            raise obs.too_many_terms()
        else:
            choices = [(1, value) for value in range(size)]
        return obs.add(
            (ways, self.read(rest, scope.bind(name, value, over))) for ways, value in choices if ways
        )

    def range_of(self, slot: Slot, body: Syntax, scope: Scope) -> tuple[int, int]:
        """What a summed index counts, and how many values it takes."""
        if isinstance(slot.name, int):
            raise WickeryError("A sum runs over a name, not a number.", slot.place)
        found = indices.ranges_of(slot.name, body, scope.top, scope.ranges)
        if len({(min(over, 1), self.size(over)) for over in found}) > 1:
            raise WickeryError(
                f"The index {slot.name} stands in places that have different ranges.",
                slot.place,
                "Samples, the inputs' columns and layers of unequal width each need an index of their own.",
            )
        if not slot.range:
            over = max(found, default=scope.top)
            return over, self.size(over)
        name, _, label = slot.range.partition("@")
        if not (name.isdigit() or name in ("n", "N")):
            raise WickeryError(f"The range {name} has no value.", slot.place, "Use a number, n or N.")
        stated = SAMPLES if name == "N" else indices.layer_of(label, scope.top) if label else 1
        over, size = max(found, default=stated), int(name) if name.isdigit() else self.size(stated)
        if found and size > self.size(over):
            raise WickeryError(f"The index {slot.name} has only {self.size(over)} values.", slot.place)
        return over, size

    def name(self, node: Name, scope: Scope) -> Polynomial:
        kinds, slots, layer = signature(node), flat(node.slots), indices.layer_of(node.layer, scope.top)
        if layer < (0 if node.name == "n" else 1):
            raise WickeryError(f"There is no layer {layer}: the first is layer 1.", node.place)
        if node.layer.isdigit() and layer > self.network.layers:
            raise WickeryError(f"There is no layer {layer} at depth {self.network.layers}.", node.place)
        ranges = {"s": SAMPLES, "x": 0, "n": layer, "m": layer - 1, "?": 1}
        at = [self.index(slot, ranges[kind], scope) for slot, kind in zip(slots, kinds)]
        if defined := definition(node.name, len(at)):
            if "n" in kinds:
                self.check_averaged(node, scope, "E")
            bound = {index: ranges[kind] for index, kind in zip(defined[0], kinds)}
            return self.read(defined[1], Scope(layer, dict(zip(defined[0], at)), bound, scope.average))
        if (value := self.constant(node, layer, at)) is not None:
            return obs.constant(value)
        if node.name == "delta":
            return obs.delta(*at)
        if node.name in ("z", "sigma"):
            self.check_averaged(node, scope, scope.average or "E")
            name = "neuron" if scope.average == "E" else "gaussian"
            order = PREACTIVATION if node.name == "z" else node.primes
            return obs.single(Field(name, layer, (at[0] if at[1:] else LONE,), at[-1], order))
        self.check_averaged(node, scope, "E")
        if node.name == "Ghat":
            return self.metric(layer, at[0], slots[0].directions, at[1], slots[1].directions, node.place)
        if node.name == "W" and layer == 1:
            return obs.single(Field("W", 1, (at[0],), at[1]))
        return obs.single(Field(node.name, layer, tuple(at)))

    def check_averaged(self, node: Name, scope: Scope, wanted: str) -> None:
        if scope.average != wanted:
            raise WickeryError(
                f"{node.name} differs from one network to the next.",
                node.place,
                "Put it inside E[...], Cov[..., ...], Var[...] or Cum[...].",
            )

    def constant(self, node: Name, layer: int, at: list[int]) -> float | None:
        network = self.network
        schedules = {s.name: s for s in (network.cw, network.cb, network.lambda_w, network.lambda_b)}
        if node.name in schedules:
            return schedules[node.name](layer)
        match node.name:
            case "n":
                return network.width(layer if node.layer else 1)
            case "N":
                return len(network.inputs)
            case "x":
                return float(network.inputs[at[1], at[0]])
            case "K" | "Theta":
                return self.limit.kernels(layer, min(at), max(at))[node.name == "Theta"]
            case "Kinv":
                return float(self.limit.inverse(layer)[at[0], at[1]])
        return None

    def metric(
        self, layer: int, a: int, left: tuple[str, ...], b: int, right: tuple[str, ...], place: Place | None
    ) -> Polynomial:
        """The covariance of two fields of one neuron, over its own weights and bias and their directions."""
        network, neuron = self.network, -obs.fresh()

        def overlap(left: tuple[str, ...], right: tuple[str, ...]) -> Polynomial:
            if layer == 1:
                return obs.constant(0 if left or right else float(network.inputs[a] @ network.inputs[b]))
            first, second = (obs.single(Field("neuron", layer - 1, (neuron,), s, 0)) for s in (a, b))
            return obs.multiply([obs.along(first, left), obs.along(second, right)], place)

        if len(set(left)) < len(left) or len(set(right)) < len(right):
            raise WickeryError("A direction occurs twice on one field.", place, "Put it on two fields.")
        fan_in = network.width(layer - 1)
        terms = [(network.cw(layer) / fan_in, overlap(left, right))]
        for e in sorted(set(left) & set(right)):
            rest = [tuple(d for d in side if d != e) for side in (left, right)]
            terms.append((network.lambda_w(layer) / fan_in, overlap(*rest)))
        if left == right and len(left) < 2:
            terms.append((network.lambda_b(layer) if left else network.cb(layer), obs.constant(1)))
        return obs.add(terms)
