"""The number that a network answer stands for, with each named tensor taken from its definition.

To compare series in 1/n without expanding anything, the width is set to one over a large prime. An exact
average is a polynomial in 1/n with small denominators, so two values agree through 1/n^k just when the
prime divides their difference k + 1 times. A wrong factor slips through about once in 2^31 tries.
"""

import re
from fractions import Fraction
from math import inf, prod
from random import Random

import naive_algebra as poly
from naive_network import AnyWidth, Layer
from naive_notation import Symbol
from naive_terms import Values

PRIME = 2**31 - 1
INPUTS = [(1, 3), (2, -2), (3, 1), (-1, 1)]
# Each is the width times the covariance of two entries of Ghat. Capitals are samples, the rest directions.
COVARIANCES = {
    "V": "A B C D",
    "D": "A B Ce De",
    "F": "A Be C De",
    "A": "Ae Be Cf Df",
    "B": "Ae Bf Ce Df",
    "P": "Aef D Be Cf",
    "Q": "Aef Be Cf D",
    "R": "Aefg Be Cf Dg",
    "S": "Aef Beg Cf Dg",
    "T": "Aef Bf Cg Deg",
    "U": "Aef Bg Ceg Df",
}


def order_of(value):
    """The power of 1/n at which an exact value starts."""
    value = Fraction(value)
    if value == 0:
        return inf
    if value.denominator % PRIME == 0:
        return order_of(value * PRIME) - 1
    return 0 if value.numerator % PRIME else order_of(value / PRIME) + 1


def seeded_layers(seed, degrees, by_layer):
    """One layer more than there are `degrees` of activations. No coefficient is 0, and few are equal."""
    random = Random(seed)
    shared = random.sample([2, 3, 5, 7], 4)
    return {
        number: Layer(
            *(random.sample([2, 3, 5, 7, 11], 4) if by_layer else shared),
            tuple(random.choice([-3, -2, -1, 1, 2, 3]) for _ in range(degree + 1)),
        )
        for number, degree in enumerate([*degrees, 1], 1)
    }


def wide_network(seed, degrees, top, by_layer=False, samples=2):
    layers = seeded_layers(seed, degrees, by_layer)
    widths = {number: Fraction(1, PRIME * (number + 1 if by_layer else 1)) for number in layers}
    return AnyWidth(INPUTS[:samples], layers, widths, top, {"f": (1, -2, 1, 1), "g": (2, 1, -3)})


def inverse(matrix):
    """By Gauss and Jordan. A kernel is positive, so no pivot is zero."""
    size = len(matrix)
    rows = [[*map(Fraction, row), *(int(r == c) for c in range(size))] for r, row in enumerate(matrix)]
    for r in range(size):
        rows[r] = [value / rows[r][r] for value in rows[r]]
        rows = [row if row is rows[r] else [x - row[r] * y for x, y in zip(row, rows[r])] for row in rows]
    return [row[size:] for row in rows]


class NetworkValues(Values):
    def __init__(self, network):
        self.net = network
        self.limit = AnyWidth(network.inputs, network.layers, dict.fromkeys(network.layers, inf), network.top)
        super().__init__()

    def width(self, label):
        return self.net.widths[self.net.layer(label)]

    def choices(self, over, known):
        if over in ("N", "n@0") or over.isdigit():
            sizes = {"N": len(self.net.inputs), "n@0": self.net.widths[0]}
            return dict.fromkeys(range(sizes.get(over) or int(over)), 1)
        named = {value for value in known if isinstance(value, int) and value >= 0}
        rest = self.width(over.partition("@")[2]) - len(named)
        return dict.fromkeys(named, 1) | {max(named, default=0) + 1: rest}

    def entries(self, network, layer, spelling, samples):
        """The cumulant of entries of Ghat. `spelling` lists their fields."""
        fields = [(samples[ord(field[0]) - ord("A")], tuple(field[1:])) for field in spelling.split()]
        symbols = [Symbol("Ghat", (a, b), layer, (s, t)) for (a, s), (b, t) in zip(fields[::2], fields[1::2])]
        return network.cumulant([[(1, (symbol,))] for symbol in symbols])

    def kernel(self, label, a, b):
        return self.entries(self.limit, self.net.layer(label), "A B", (a, b))

    def tensor(self, tensor, indices):
        """One that has no name of its own shows its directions in its pattern, as in ([.(ef)][.(ef)])."""
        fields = re.findall(r"\.(?:\(([a-z]+)\))?", tensor.pattern)
        spelling = " ".join(chr(ord("A") + k) + along for k, along in enumerate(fields))
        return self.named(tensor.name, tensor.layer, indices, spelling if any(fields) else None)

    def named(self, name, label, indices, spelling=None):
        number = self.net.layer(label)
        hyperparameters = ["CW", "Cb", "lambdaW", "lambdab"]
        if name in hyperparameters:
            return self.net.layers[number][hyperparameters.index(name)]
        match name:
            case "delta":
                return int(indices[0] == indices[1])
            case "n":
                return self.width(label)
            case "N":
                return len(self.net.inputs)
            case "x":
                return self.net.inputs[indices[1]][indices[0]]
            case "Kinv":
                samples = range(len(self.net.inputs))
                return inverse([[self.kernel(label, a, b) for a in samples] for b in samples])[indices[0]][
                    indices[1]
                ]
            case "chi_parallel" | "chi_perp" | "h":
                return self.susceptibility(name, label, *indices)
            case "K" | "G" | "Theta" | "H":
                network = self.limit if name in ("K", "Theta") else self.net
                return self.entries(
                    network, number, spelling or ("A B" if name in "KG" else "Ae Be"), indices
                )
        below = self.net.widths[number - 1]
        if name in ("G1", "H1"):
            limit = self.named({"G1": "K", "H1": "Theta"}[name], label, indices, spelling)
            return below * (self.named(name[0], label, indices, spelling) - limit)
        spelling = (
            spelling or COVARIANCES.get(name) or " ".join(chr(ord("A") + k) for k in range(len(indices)))
        )
        return below ** (len(indices) // 2 - 1) * self.entries(self.net, number, spelling, indices)

    def susceptibility(self, name, label, sample):
        """From the derivatives by K of <sigma^2> and <sigma'^2>, which are polynomials in K."""
        number = self.net.layer(label)
        sigma = poly.compose(
            poly.derived(self.net.layers[number].sigma, name != "chi_parallel"), poly.variable("z")
        )
        square = poly.multiply(sigma, sigma)
        in_kernel = poly.add(
            *(
                {("K",) * (len(m) // 2): c * prod(range(1, len(m), 2))}
                for m, c in square.items()
                if len(m) % 2 == 0
            )
        )
        if name != "chi_perp":
            in_kernel = poly.differentiate(in_kernel, "K")
        value = sum(c * self.kernel(label, sample, sample) ** len(m) for m, c in in_kernel.items())
        return self.net.layers[number + 1].cw * value * (Fraction(1, 2) if name == "h" else 1)

    def function(self, tensor, zs):
        symbol = Symbol(tensor.name + "'" * sum(tensor.derivative), layer=self.net.layer(tensor.layer))
        inner = prod((slot + 1) ** order for slot, order in enumerate(tensor.derivative))
        return poly.scale(self.net.function(symbol, list(map(poly.variable, zs))), inner)

    def network(self, average, known):
        parts = [
            tuple(self.symbol(f, known) for f, power in part for _ in range(power)) for part in average.parts
        ]
        return self.net.cumulant([[(1, part)] for part in parts])

    def symbol(self, tensor, known):
        fields = []
        for index in tensor.indices:
            if isinstance(known[index], str):
                fields[-1].append(known[index])
            else:
                fields.append([known[index]])
        directions = [tuple(sorted(field[1:])) for field in fields]
        return Symbol(
            tensor.name + "'" * sum(tensor.derivative),
            tuple(field[0] for field in fields),
            self.net.layer(tensor.layer),
            tuple(directions) if tensor.name == "Ghat" else directions[-1],
        )
