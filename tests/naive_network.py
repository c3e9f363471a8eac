"""Exact averages over the weights of a network with polynomial activations, in two ways.

`Explicit` writes the outputs as polynomials in every weight and bias, and the kernels as sums of their
derivatives. It reaches tiny widths only. `AnyWidth` averages the same weights one layer at a time, and
counts the neurons that it cannot tell apart instead of listing them. It never expands in 1/n.
"""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb, inf, prod
from typing import NamedTuple

import naive_algebra as poly
from naive_notation import FRESH, Symbol, arguments, bound_indices, products, renamed

# The directions along which each output of a kernel is differentiated.
KERNELS = {
    "H": ("e", "e"),
    "dH": ("ef", "e", "f"),
    "ddIH": ("efg", "e", "f", "g"),
    "ddIIH": ("ef", "eg", "f", "g"),
}


class Layer(NamedTuple):
    cw: int
    cb: int
    lambda_w: int
    lambda_b: int
    sigma: tuple = ()  # the coefficients of the activation that is applied to this layer's z


class Network:
    """`layers` maps 1, 2, … to a Layer, and `widths` to a width. The layer called l is `top`."""

    def __init__(self, inputs, layers, widths, top, functions=None):
        self.inputs, self.layers, self.top, self.functions = inputs, layers, top, functions or {}
        self.widths = {0: len(inputs[0])} | widths

    def layer(self, label):
        return int(label) if label.isdigit() else self.top + int(label[1:] or 0)

    def per_neuron(self, layer):
        """One over the width, as an integer if it is one, for speed."""
        inverse = Fraction(0) if self.widths[layer] == inf else 1 / Fraction(self.widths[layer])
        return inverse.numerator if inverse.denominator == 1 else inverse

    def resolve(self, symbols, free):
        """Number the layers, fill in the free indices, and write the kernels as derivatives of z."""
        for symbol in renamed(symbols, free):
            symbol = symbol._replace(layer=self.layer(symbol.layer))
            if symbol.name not in KERNELS:
                yield symbol
                continue
            own, tree = next(FRESH), KERNELS[symbol.name]
            for neuron, sample, directions in zip(symbol.indices, symbol.indices[len(tree) :], tree):
                yield Symbol("z", (neuron, sample), symbol.layer, tuple(f"{e}{own}" for e in directions))

    def answer(self, question, free):
        parts = [
            [(c, tuple(self.resolve(symbols, free))) for c, symbols in products(part)]
            for part in arguments(question)
        ]
        return self.cumulant(parts)

    def cumulant(self, parts):
        def moment(some):
            return sum(
                prod(c for c, _ in choice) * self.summed(tuple(s for _, symbols in choice for s in symbols))
                for choice in product(*some)
            )

        return poly.cumulant(parts, moment)

    def summed(self, symbols):
        """The mean of a product, summed over its bound indices."""
        directions = Counter(e for symbol in symbols for field in fields_of(symbol) for e in field)
        if any(times % 2 for times in directions.values()):
            return 0
        if not (bound := bound_indices(symbols)):
            return self.moment(symbols)
        if bound[0].endswith(":N"):
            values = dict.fromkeys(range(len(self.inputs)), 1)
        else:
            layer = next(layer for layer, neuron in neurons_of(symbols) if neuron == bound[0])
            values = self.neurons(layer, symbols)
        return sum(times * self.summed(renamed(symbols, {bound[0]: k})) for k, times in values.items())

    def function(self, symbol, zs):
        """sigma, one of its derivatives, or a symbolic function, of the polynomials `zs`."""
        name = symbol.name.rstrip("'")
        coefficients = self.layers[symbol.layer].sigma if name == "sigma" else self.functions[name]
        mixed = poly.add(*(poly.scale(z, k + 1) for k, z in enumerate(zs)))
        return poly.compose(poly.derived(coefficients, symbol.name.count("'")), mixed)


def fields_of(symbol):
    return symbol.directions if symbol.name == "Ghat" else (symbol.directions,)


def neurons_of(symbols):
    """Each (layer, neuron) that the symbols name."""
    for symbol in symbols:
        if symbol.name == "W":
            yield symbol.layer - 1, symbol.indices[1]
        if symbol.name != "Ghat":
            yield (0 if symbol.name == "x" else symbol.layer), symbol.indices[0]


class Explicit(Network):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.z, self.moment = cache(self.z), cache(self.moment)

    def neurons(self, layer, symbols):
        return dict.fromkeys(range(self.widths[layer]), 1)

    def variance(self, parameter):
        layer = self.layers[parameter.layer]
        return layer.cb if parameter.name == "b" else layer.cw * self.per_neuron(parameter.layer - 1)

    def rate(self, parameter):
        layer = self.layers[parameter.layer]
        return (
            layer.lambda_b if parameter.name == "b" else layer.lambda_w * self.per_neuron(parameter.layer - 1)
        )

    def z(self, layer, neuron, sample):
        terms = [poly.variable(Symbol("b", (neuron,), layer))]
        for j in range(self.widths[layer - 1]):
            if layer == 1:
                below = poly.constant(self.inputs[sample][j])
            else:
                below = poly.compose(self.layers[layer - 1].sigma, self.z(layer - 1, j, sample))
            terms.append(poly.multiply(poly.variable(Symbol("W", (neuron, j), layer)), below))
        return poly.add(*terms)

    def factors(self, symbols):
        """Each factor as a polynomial in the parameters, with the directions of its derivatives."""
        for position, symbol in enumerate(symbols):
            layer, indices = symbol.layer, symbol.indices
            if symbol.name == "Ghat":
                # Given the layer below, Ghat is the covariance of a neuron that nothing else mentions.
                yield from (
                    (self.z(layer, -1 - position, a), along) for a, along in zip(indices, symbol.directions)
                )
            elif symbol.name == "z":
                yield self.z(layer, *indices), symbol.directions
            elif symbol.name == "x":
                yield poly.constant(self.inputs[indices[1]][indices[0]]), ()
            elif symbol.name in ("W", "b"):
                yield poly.variable(symbol), ()
            else:
                yield self.function(symbol, [self.z(layer, indices[0], a) for a in indices[1:]]), ()

    def contract(self, factors):
        """The product, with each direction replaced by the sum over parameters of rate × ∂ × ∂."""
        along = [e for _, directions in factors for e in directions]
        if not along:
            # A parameter of variance zero had to stay until the derivatives were taken.
            return poly.multiply(
                *({m: c for m, c in p.items() if all(map(self.variance, m))} for p, _ in factors)
            )
        ends = [
            {name for monomial in p for name in monomial}
            for p, directions in factors
            if along[0] in directions
        ]
        terms = []
        for parameter in filter(self.rate, set.intersection(*ends)):
            derived = [
                (poly.differentiate(p, parameter), poly.without(ds, ds.index(along[0])))
                if along[0] in ds
                else (p, ds)
                for p, ds in factors
            ]
            terms.append(poly.scale(self.contract(derived), self.rate(parameter)))
        return poly.add(*terms)

    def moment(self, symbols):
        total = 0
        for monomial, coefficient in self.contract(list(self.factors(symbols))).items():
            if monomial[::2] == monomial[1::2]:
                total += coefficient * prod(
                    self.variance(parameter) ** k * prod(range(1, 2 * k, 2))
                    for parameter, k in Counter(monomial[::2]).items()
                )
        return total


class AnyWidth(Network):
    """Its variables are Symbols: z (with directions), W, b, and Ghat, a mean over the layer below.

    A width may be any rational number, since the answer is a polynomial in the inverse widths.
    """

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        for name in "mean", "paired", "share", "one_neuron", "others", "activated":
            setattr(self, name, cache(getattr(self, name)))

    def neurons(self, layer, symbols):
        """Each neuron that is already named, and one to stand for all the rest."""
        if layer == 0:
            return dict.fromkeys(range(self.widths[0]), 1)
        named = {neuron for at, neuron in neurons_of(symbols) if at == layer and isinstance(neuron, int)}
        return dict.fromkeys(named, 1) | {max(named, default=-1) + 1: self.widths[layer] - len(named)}

    def moment(self, symbols):
        factors = []
        for symbol in symbols:
            if symbol.name == "x":
                factors.append(poly.constant(self.inputs[symbol.indices[1]][symbol.indices[0]]))
            elif symbol.name in ("z", "W", "b", "Ghat"):
                factors.append(poly.variable(symbol))
            else:
                neuron, *samples = symbol.indices
                zs = [poly.variable(Symbol("z", (neuron, a), symbol.layer)) for a in samples]
                factors.append(self.function(symbol, zs))
        return sum(
            c * self.mean(len(self.layers), monomial) for monomial, c in poly.multiply(*factors).items()
        )

    def activated(self, layer, neuron, sample, directions):
        """The derivative of sigma(z) along the directions, by the chain rule."""
        if layer == 0:
            return poly.constant(0 if directions else self.inputs[sample][neuron])
        z = Symbol("z", (neuron, sample), layer)
        return poly.add(
            *(
                poly.multiply(
                    poly.compose(poly.derived(self.layers[layer].sigma, len(blocks)), poly.variable(z)),
                    *(poly.variable(z._replace(directions=block)) for block in blocks),
                )
                for blocks in poly.partitions(directions)
            )
        )

    def share(self, entry, neuron):
        """What one neuron of the layer below gives to an entry of Ghat, which is the mean of these.

        A field is linear in its neuron's weights and bias, and in the matching components of each direction.
        """
        layer = self.layers[entry.layer]
        (a, b), (s, t) = entry.indices, entry.directions
        terms = [poly.constant(layer.cb if s == t == () else layer.lambda_b if s == t and len(s) == 1 else 0)]
        for e in None, *set(s) & set(t):
            left = self.activated(entry.layer - 1, neuron, a, tuple(d for d in s if d != e))
            right = self.activated(entry.layer - 1, neuron, b, tuple(d for d in t if d != e))
            terms.append(poly.scale(poly.multiply(left, right), layer.lambda_w if e else layer.cw))
        return poly.add(*terms)

    def covariance(self, first, second):
        """Of two variables of one neuron, given the layer below."""
        first, second = sorted((first, second))
        number, layer = first.layer, self.layers[first.layer]
        weight = layer.cw * self.per_neuron(number - 1)
        match first.name, second.name:
            case "z", "z":
                ends = sorted((z.indices[1], z.directions) for z in (first, second))
                entry = Symbol("Ghat", (ends[0][0], ends[1][0]), number, (ends[0][1], ends[1][1]))
                return self.inputs_entry(entry) if number == 1 else poly.variable(entry)
            case "W", "z":
                below = self.activated(number - 1, first.indices[1], second.indices[1], second.directions)
                return poly.scale(below, weight)
            case "W", "W":
                return poly.constant(weight * (first == second))
            case "b", _:
                return poly.constant(0 if second.directions else layer.cb)
        return {}

    def inputs_entry(self, entry):
        total = sum(self.share(entry, j).get((), 0) for j in range(self.widths[0]))
        value = Fraction(total, self.widths[0])
        return poly.constant(value.numerator if value.denominator == 1 else value)

    def paired(self, fields):
        """The mean of a product of one neuron's variables, given the layer below."""
        if not fields:
            return poly.constant(1)
        first, rest = fields[0], fields[1:]
        return poly.add(
            *(
                poly.multiply(poly.scale(value, times), self.paired(poly.without(rest, rest.index(partner))))
                for partner, times in Counter(rest).items()
                if len(rest) % 2 and (value := self.covariance(first, partner))
            )
        )

    def one_neuron(self, neuron, fields, entries):
        """The mean of a neuron's own variables times its shares of the entries."""
        whole = poly.multiply({fields: 1}, *(self.share(entry, neuron) for entry in entries))
        mean = poly.add(*(poly.scale(self.paired(monomial), c) for monomial, c in whole.items()))
        return (
            poly.scale(mean, self.per_neuron(entries[0].layer - 1) ** (len(entries) - 1)) if entries else mean
        )

    def others(self, layer, named, entries, used):
        """Deal the entries out to the `named` neurons and then to new ones, in every way, and average."""
        if not named and not entries:
            return poly.constant(1)
        terms = []
        for ways, taken, left in splits(entries if named else entries[1:]):
            if named:
                here, ways = self.one_neuron(*named[0], taken), ways * self.per_neuron(layer) ** bool(taken)
            else:
                here, ways = (
                    self.one_neuron(0, (), entries[:1] + taken),
                    ways * (1 - used * self.per_neuron(layer)),
                )
            if here and ways:
                terms.append(
                    poly.multiply(poly.scale(here, ways), self.others(layer, named[1:], left, used + 1))
                )
        return poly.add(*terms)

    def mean(self, layer, monomial):
        """The mean of a product of the variables of this layer and below, and of entries up to the next."""
        if layer == 0:
            return prod(self.inputs_entry(entry).get((), 0) for entry in monomial)
        entries = tuple(s for s in monomial if s.name == "Ghat" and s.layer > layer)
        own = [s for s in monomial if s.name != "Ghat" and s.layer == layer]
        lower = tuple(s for s in monomial if s not in entries and s not in own)
        named = tuple(
            (i, tuple(s for s in own if s.indices[0] == i)) for i in sorted({s.indices[0] for s in own})
        )
        below = self.others(layer, named, entries, 0)
        return sum(c * self.mean(layer - 1, tuple(sorted(lower + more))) for more, c in below.items())


def splits(items):
    """Each way to take some of the sorted items: how many subsets give it, those taken, and those left."""
    counts = Counter(items)
    for numbers in product(*(range(k + 1) for k in counts.values())):
        taken = Counter(dict(zip(counts, numbers)))
        yield (
            prod(map(comb, counts.values(), numbers)),
            tuple(taken.elements()),
            tuple((counts - taken).elements()),
        )
