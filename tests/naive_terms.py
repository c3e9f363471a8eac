"""The number that an answer stands for, by writing out every sum. It reads terms as plain data."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import prod

import naive_algebra as poly
from naive_notation import Symbol

FIXED, FREE, SUMMED, DIRECTION = range(4)


def is_average(factor):
    return hasattr(factor, "parts")


@cache
def indices_in(factor):
    if not is_average(factor):
        return tuple(dict.fromkeys(factor.indices))
    inner = [index for part in factor.parts for inside, _ in part for index in indices_in(inside)]
    return tuple(dict.fromkeys([*inner, *(index for line in factor.lines for index in line)]))


def layers_in(factor):
    if not is_average(factor):
        return {factor.layer}
    return {layer for part in factor.parts for inside, _ in part for layer in layers_in(inside)}


def in_turn(factors, seen):
    """An order that keeps few sums open at a time. Averages come early, since most derivatives vanish."""
    waiting, done = sorted(factors, key=lambda item: item[0].name != "<>"), []
    while waiting:
        done.append(min(waiting, key=lambda item: len(set(indices_in(item[0])) - seen)))
        waiting.remove(done[-1])
        seen = seen | set(indices_in(done[-1][0]))
    return done


class Values:
    """Subclasses give `tensor`, `function`, `kernel` and `choices`."""

    def __init__(self):
        self.factor = cache(self.factor)
        self.mean = poly.gaussian_mean(lambda a, b: self.kernel(a.layer, *a.indices, *b.indices))

    def total(self, terms, free):
        return sum(term.coefficient * self.term(term, free) for term in terms)

    def term(self, term, free):
        known = {}
        for index in (index for factor, _ in term.factors for index in indices_in(factor)):
            if index.kind != SUMMED:
                known[index] = {
                    FIXED: index.number,
                    FREE: free.get(index.name),
                    DIRECTION: f"e{index.number}",
                }[index.kind]
        factors = in_turn(term.factors, set(known))
        later = [
            {i for factor, _ in factors[k:] for i in indices_in(factor)} for k in range(len(factors) + 1)
        ]

        @cache
        def rest(position, values):
            """The sum over what `values` leaves open, of the product of the factors from `position` on."""
            if position == len(factors):
                return 1
            (factor, power), known = factors[position], dict(values)
            for index in indices_in(factor):
                if index not in known:
                    choices = self.choices(index.name, known.values())
                    return sum(times * rest(position, values | {(index, k)}) for k, times in choices.items())
            value = self.factor(factor, tuple(known[index] for index in indices_in(factor)))
            needed = frozenset(item for item in values if item[0] in later[position + 1])
            return value and (value if power > 0 else Fraction(value)) ** power * rest(position + 1, needed)

        return rest(0, frozenset(known.items()))

    def factor(self, factor, values):
        known = dict(zip(indices_in(factor), values))
        if not is_average(factor):
            return self.tensor(factor, tuple(known[index] for index in factor.indices))
        return self.one_neuron(factor, known) if factor.name == "<>" else self.network(factor, known)

    def inside(self, factor, known):
        """A factor of a one-neuron average, as a polynomial in that neuron's z."""
        if is_average(factor) or not (factor.derivative or factor.name == "z"):
            return poly.constant(self.factor(factor, tuple(known[index] for index in indices_in(factor))))
        zs = [Symbol("z", (known[index],), factor.layer) for index in factor.indices[1:]]
        return self.function(factor, zs) if factor.derivative else poly.variable(*zs)

    def one_neuron(self, average, known):
        """Write the cumulant in moments, and put each line on each moment in turn."""
        parts = [
            poly.multiply(*(self.inside(f, known) for f, power in part for _ in range(power)))
            for part in average.parts
        ]
        layer = max(layers_in(average))
        total = 0
        for blocks in poly.partitions(tuple(range(len(parts)))):
            whole = [poly.multiply(*(parts[k] for k in block)) for block in blocks]
            for targets in product(range(len(blocks)), repeat=len(average.lines)):
                moments = list(whole)
                for line, target in zip(average.lines, targets):
                    for index in line:
                        moments[target] = poly.differentiate(
                            moments[target], Symbol("z", (known[index],), layer)
                        )
                total += poly.moebius(blocks) * prod(map(self.mean, moments))
        return total


class GaussianValues(Values):
    def __init__(self, gaussians):
        self.gaussians = gaussians
        super().__init__()

    def choices(self, over, known):
        return dict.fromkeys(range(int(over) if over.isdigit() else self.gaussians.sizes[over]), 1)

    def tensor(self, tensor, indices):
        return self.gaussians.number(Symbol(tensor.name, indices))

    def kernel(self, layer, a, b):
        return self.gaussians.number(Symbol("G", (a, b)))

    def function(self, tensor, zs):
        return self.gaussians.function(tensor.name, zs, tensor.derivative)
