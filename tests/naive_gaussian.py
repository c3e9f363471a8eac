"""Gaussian averages the slow way: numbers at small sizes, and diagrams by walking every pairing."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import permutations, product
from math import factorial, prod
from random import Random

import naive_algebra as poly
from naive_notation import (
    Symbol,
    arguments,
    bound_indices,
    is_bound,
    look_up,
    parse,
    products,
    range_of,
    renamed,
    spell_trace,
)

PREACTIVATIONS = ["z[i,a] z[j,b] = delta[i,j] G[a,b]", "z[a] z[b] = G[a,b]"]
VERTEX = Symbol("vertex")  # a variable whose power counts the vertices of the action


def ordered(items):
    return tuple(sorted(items, key=str))


def arranged(symbol):
    """One spelling for all those that the symmetry of a tensor makes equal."""
    indices = symbol.indices
    if symbol.name in ("G", "delta", "A", "M", "S", "y"):
        indices = ordered(indices)
    elif symbol.name == "v":
        indices = sum(ordered([ordered(indices[:2]), ordered(indices[2:])]), ())
    elif symbol.name == "C":
        indices = sum(ordered([indices[:2], indices[2:]]), ())
    return symbol._replace(indices=indices)


class Gaussians:
    """The declared fields, at given sizes, with seeded values for all constants and functions."""

    def __init__(self, declarations=(), action=None, vertices=0, sizes=None, degree=3):
        self.action, self.vertices = action and parse(action), vertices
        self.sizes, self.degree = sizes, degree
        self.rules, self.ranges = {}, defaultdict(lambda: ("n", "n"))
        for declaration in [*PREACTIVATIONS, *declarations]:
            pair, value = map(parse, declaration.split("="))
            left, right = pair[1][0][1]
            slots = [slot.partition(":")[0] for slot in left[2] + right[2]]
            self.rules[left[1], right[1], len(slots)] = (slots, value)
            self.ranges.update({field[1]: tuple(map(range_of, field[2])) for field in (left, right)})
        self.fields = {name for rule in self.rules for name in rule[:2]}
        self.mean = poly.gaussian_mean(self.covariance)
        self.number = cache(self.number)

    def rule(self, first, second):
        """The right side of the declaration for two fields, and the indices to put in it."""
        for left, right in (first, second), (second, first):
            indices = left.indices + right.indices
            if found := self.rules.get((left.name, right.name, len(indices))):
                return found[1], dict(zip(found[0], indices))
        return ("+", ()), {}

    # Numbers

    def number(self, symbol):
        if symbol.name == "delta":
            return int(symbol.indices[0] == symbol.indices[1])
        if symbol.name in self.sizes and not symbol.indices:
            return self.sizes[symbol.name]
        return Random(str(arranged(symbol)[:2])).randint(2, 99)

    def covariance(self, first, second):
        return self.evaluate(*self.rule(first, second)).get((), 0)

    def function(self, name, zs, orders=()):
        """A polynomial stands for a symbolic function. Each of `orders` differentiates by an argument."""
        result = {}
        for powers in product(range(self.degree + 1), repeat=len(zs)):
            if sum(powers) <= self.degree:
                term = {sum(((k,) * p for k, p in enumerate(powers)), ()): self.number(Symbol(name, powers))}
                result = poly.add(result, term)
        for k, order in enumerate(orders):
            for _ in range(order):
                result = poly.differentiate(result, k)
        return poly.add(*({tuple(sorted(zs[k] for k in monomial)): c} for monomial, c in result.items()))

    def evaluate(self, tree, scope):
        """The polynomial in the components of the fields, with every sum written out."""
        match tree:
            case ("number", value):
                return poly.constant(value)
            case ("+", terms):
                return poly.add(*(self.evaluate(term, scope) for term in terms))
            case ("*", factors):
                return poly.multiply(*(self.evaluate(factor, scope) for factor in factors))
            case ("sum", slots, body):
                names = [slot.partition(":")[0] for slot in slots]
                choices = product(*(range(self.sizes[range_of(slot)]) for slot in slots))
                return poly.add(*(self.evaluate(body, scope | dict(zip(names, c))) for c in choices))
            case ("tr", _, body):
                return self.evaluate(spell_trace(body, self.ranges), scope)
            case ("call", name, zs):
                return self.function(name, [Symbol("z", tuple(look_up(s, scope) for s in z[2])) for z in zs])
            case ("name", name, slots, _):
                symbol = Symbol(name, tuple(look_up(slot, scope) for slot in slots))
                if name.startswith("sigma"):
                    return self.function("sigma", [symbol._replace(name="z")], [name.count("'")])
                return poly.variable(symbol) if name in self.fields else poly.constant(self.number(symbol))
            case ("average", parts):
                parts = [self.evaluate(part, scope) for part in parts]
                action = self.action and self.evaluate(self.action, scope)
                return {
                    (VERTEX,) * k: Fraction((-1) ** k, factorial(k)) * self.cumulant(parts + [action] * k)
                    for k in range(not parts, self.vertices + 1)
                }
        raise ValueError(tree)

    def cumulant(self, parts):
        return poly.cumulant(parts, lambda some: self.mean(poly.multiply(*some)))

    def series(self, question, free):
        """The value at each number of vertices."""
        value = self.evaluate(parse(question), free)
        return [value.get((VERTEX,) * k, 0) for k in range(self.vertices + 1)]

    # Diagrams

    def grouped(self, group, symbols):
        """A constant belongs to no argument, since it can stand outside the average."""
        return [(group if symbol.name in self.fields else "", symbol) for symbol in symbols]

    def contractions(self, question):
        """Every contraction that counts, as (vertices, the product's symbols, its lines).

        Each symbol gets one more index, bound, for the argument or vertex that it stands in.
        """
        for vertices in range(self.vertices + 1):
            parts = [(part, f"#{k}:argument") for k, part in enumerate(arguments(question))]
            parts += [(self.action, f"#{k}:vertex") for k in range(vertices)]
            choices = [
                [self.grouped(group, symbols) for _, symbols in products(part, {}, self.ranges)]
                for part, group in parts
            ]
            for choice in product(*choices) if parts else ():
                symbols = tuple(item for part in choice for item in part)
                for pairing in poly.pairings(tuple(item for item in symbols if item[1].name in self.fields)):
                    if is_connected([group for _, group in parts], pairing):
                        yield from ((vertices, symbols, lines) for lines in self.lines(pairing))

    def lines(self, pairing):
        """The pairing with each choice of one term in each covariance, unless its deltas make it zero."""
        choices = [
            [(pair, (*term, Symbol(f"term {k}"))) for k, (_, term) in enumerate(products(*rule))]
            for pair in pairing
            for rule in [self.rule(pair[0][1], pair[1][1])]
        ]
        for lines in product(*choices):
            ties = [symbol.indices for _, term in lines for symbol in term if symbol.name == "delta"]
            if all(sum(isinstance(index, int) for index in piece) < 2 for piece in pieces(ties)):
                yield lines

    def diagrams(self, question, relabellings=({},)):
        """Each diagram's (vertices, multiplicity, symmetry, perms), grouped by the `relabellings`."""
        orbits = defaultdict(Counter)
        symmetries = {}
        for vertices, symbols, lines in self.contractions(question):
            forms = [diagram_form(symbols, lines, tuple(names.items())) for names in relabellings]
            key = (vertices, min(forms)[0])
            orbits[key][forms[0][0]] += 1
            symmetries[key] = forms[0][1]
        return sorted(
            (key[0], max(seen.values()), symmetries[key], len(seen)) for key, seen in orbits.items()
        )

    def relabellings(self, question, free):
        """The permutations within each list of `free` indices that keep the question, the identity first."""
        symbols = tuple(
            item
            for k, part in enumerate(arguments(question))
            for _, own in products(part, {}, self.ranges)
            for item in self.grouped(f"#{k}:argument", own)
        )
        every = [tuple(zip(sum(free, []), sum(orders, ()))) for orders in product(*map(permutations, free))]
        return [
            dict(names) for names in every if product_form(symbols, names)[0] == product_form(symbols, ())[0]
        ]


def pieces(links):
    found = []
    for link in links:
        touched = [piece for piece in found if piece & set(link)]
        found = [piece for piece in found if piece not in touched] + [set(link).union(*touched)]
    return found


def is_connected(groups, pairing):
    return len(pieces([(group,) for group in groups] + [(a[0], b[0]) for a, b in pairing])) == 1


def spelled(item, names):
    group, symbol = item
    return repr((names.get(group), arranged(*renamed([symbol], names))[:2]))


@cache
def product_form(symbols, relabelling):
    """The least spelling over all renamings of the bound indices, and the renamings that give it."""
    bound = bound_indices(s for _, s in symbols) + sorted({g for g, _ in symbols if is_bound(g)})
    # An index can only take the place of one with the same range, in the same slots of the same symbols.
    blank = {index: "#" + index.partition(":")[2] for index in bound} | dict(relabelling)
    alike = defaultdict(list)
    for index in bound:
        alike[blank[index], ordered(spelled(item, blank | {index: "#it"}) for item in symbols)].append(index)
    classes = [alike[look] for look in sorted(alike)]
    forms = defaultdict(list)
    for orders in product(*map(permutations, classes)):
        names = {index: f"{blank[index]}{k}" for k, index in enumerate(sum(orders, ()))}
        names.update(relabelling)
        forms[tuple(sorted(spelled(item, names) for item in symbols))].append(names)
    return min(forms), forms[min(forms)]


def diagram_form(symbols, lines, relabelling):
    """A spelling that two contractions share just when they are one diagram, and its automorphisms."""
    form, renamings = product_form(symbols, relabelling)

    def line_form(pair, term, names):
        return tuple(sorted(spelled(end, names) for end in pair)), ordered(
            spelled(("", s), names) for s in term
        )

    forms = Counter(tuple(sorted(line_form(*line, names) for line in lines)) for names in renamings)
    least = min(forms)
    # Beside the renamings, equal lines may change places, and a line between equal fields may turn round.
    turns = prod(
        factorial(k) * (2**k if ends[0] == ends[1] else 1) for (ends, _), k in Counter(least).items()
    )
    return (form, least), forms[least] * turns
