"""The tests' own reader of the notation, so that the naive twins take nothing from the product.

It goes by convention where the product infers: i, j, k, u, w and t start the names of neurons, other
letters those of samples, and the symmetry of a tensor follows from its name.
"""

import re
from fractions import Fraction
from itertools import count
from typing import NamedTuple

TOKEN = re.compile(r"[A-Za-z]\w*'*(?:@(?:\([^)]*\)|\w+))?|\d+|\S")


class Symbol(NamedTuple):
    """A name with indices. An index is an integer, a free index's name, or `name#number:range` if bound."""

    name: str
    indices: tuple = ()
    layer: str = ""
    directions: tuple = ()  # of z; for Ghat, one tuple for each of its two fields


class Reader:
    """Recursive descent, to nested tuples."""

    def __init__(self, text):
        self.tokens = ["end", *reversed(TOKEN.findall(text))]

    def take(self, *choices):
        return self.tokens.pop() if self.tokens[-1] in choices else None

    def until(self, closer):
        items = [self.sum()]
        while self.take(",", ";"):
            items.append(self.sum())
        assert self.take(closer), self.tokens[::-1]
        return tuple(items)

    def sum(self):
        terms = []
        while (sign := self.take("+", "-")) or not terms:
            terms.append(("*", (("number", -1), self.product())) if sign == "-" else self.product())
        return ("+", tuple(terms))

    def product(self):
        factors = []
        while self.tokens[-1] not in {"+", "-", ")", "]", ">", ",", ";", "=", "end"}:
            if self.take("/"):
                factors.append(("number", Fraction(1, int(self.tokens.pop()))))
            else:
                factors.append(self.power())
        return ("*", tuple(factors))

    def power(self):
        base = self.atom()
        if not self.take("^"):
            return base
        return ("T", base) if self.take("T") else ("*", (base,) * int(self.tokens.pop()))

    def slots(self):
        text = ""
        if self.take("["):
            while not self.take("]"):
                text += self.tokens.pop()
        return tuple(re.findall(r"[\w:.]+", text))

    def atom(self):
        token = self.tokens.pop()
        if token.isdigit():
            return ("number", int(token))
        if token == "(":
            return self.until(")")[0]
        if token == "<":
            return ("average", self.until(">"))
        if token in ("E", "Cov", "Var", "Cum") and self.take("["):
            return ("average", self.until("]") * (2 if token == "Var" else 1))
        if token == "logZ":
            return ("average", ())
        if token in ("sum", "grad", "tr"):
            return (token, self.slots(), self.atom())
        name, _, layer = token.partition("@")
        slots = self.slots()
        if name in ("f", "g") and self.tokens[-1] == "(":
            return ("call", name, self.atom_arguments())
        return ("name", name, slots, layer.strip("()"))

    def atom_arguments(self):
        self.take("(")
        return tuple(argument[1][0][1][0] for argument in self.until(")"))


def parse(text):
    reader = Reader(text)
    tree = reader.sum()
    assert reader.tokens == ["end"], reader.tokens[::-1]
    return tree


def arguments(text):
    """The arguments of a question that is one average."""
    (product,) = parse(text)[1]
    ((kind, parts),) = product[1]
    assert kind == "average"
    return parts


def range_of(slot):
    return slot.partition(":")[2] or ("n" if slot[0] in "ijkuwt" else "N")


def matrices(tree):
    """The factors under a trace, in order, each with whether it is transposed."""
    if tree[0] == "name":
        return [(tree[1], False)]
    if tree[0] == "T":
        return [(name, not transposed) for name, transposed in reversed(matrices(tree[1]))]
    return [matrix for child in tree[1] for matrix in matrices(child)]


def spell_trace(body, ranges):
    """A trace as a sum over indices, given the ranges of each matrix's slots."""
    chain = matrices(body)
    slots = tuple(f"t{k}:{ranges[name][transposed]}" for k, (name, transposed) in enumerate(chain))
    factors = []
    for k, (name, transposed) in enumerate(chain):
        ends = (f"t{k}", f"t{(k + 1) % len(chain)}")
        factors.append(("name", name, ends[::-1] if transposed else ends, ""))
    return ("sum", slots, ("*", tuple(factors)))


def look_up(slot, scope):
    return int(slot) if slot.isdigit() else scope.get(slot, slot)


FRESH = count()


def products(tree, scope=None, ranges=None):
    """Multiply out and merge nothing: a list of (coefficient, symbols)."""
    scope = scope or {}
    match tree:
        case ("number", value):
            return [(value, ())]
        case ("+", terms):
            return [product for term in terms for product in products(term, scope, ranges)]
        case ("*", factors):
            result = [(1, ())]
            for factor in factors:
                more = products(factor, scope, ranges)
                result = [(a * b, left + right) for a, left in result for b, right in more]
            return result
        case ("sum", slots, body):
            bound = {s.partition(":")[0]: f"{s[0]}#{next(FRESH)}:{range_of(s)}" for s in slots}
            return products(body, scope | bound, ranges)
        case ("tr", _, body):
            return products(spell_trace(body, ranges), scope, ranges)
        case ("grad", directions, body):
            ((_, (z,)),) = products(body, scope, ranges)
            return [(1, (z._replace(directions=tuple(sorted(directions))),))]
        case ("name", "Ghat", slots, layer):
            fields = [slot.split(".") for slot in slots]
            samples = tuple(look_up(field[0], scope) for field in fields)
            return [(1, (Symbol("Ghat", samples, layer, tuple(tuple(sorted(f[1:])) for f in fields)),))]
        case ("name", name, slots, layer):
            return [(1, (Symbol(name, tuple(look_up(slot, scope) for slot in slots), layer),))]
        case ("call", name, zs):
            indices = [[look_up(slot, scope) for slot in z[2]] for z in zs]
            return [(1, (Symbol(name, (*indices[0][:-1], *(z[-1] for z in indices)), zs[0][3]),))]
    raise ValueError(tree)


def is_bound(index):
    return isinstance(index, str) and "#" in index


def bound_indices(symbols):
    return sorted({index for symbol in symbols for index in symbol.indices if is_bound(index)})


def renamed(symbols, names):
    return tuple(s._replace(indices=tuple(names.get(i, i) for i in s.indices)) for s in symbols)
