"""Seeded random network correlators, as text."""

import re
from random import Random

from naive_tensors import wide_network

# A neuron's index belongs to one layer. Layer 0 here is l, and a higher number lies lower.
NEURONS = {-1: ["w", "w2"], 0: ["i", "j"], 1: ["k", "u"], 2: ["t", "t2"]}
SAMPLES = ["a", "b", "c", "d"]
# Each kind of factor with its cost. N is a neuron, M one of the layer below, and S a sample.
FACTORS = {
    "z@[N,S]": 1,
    "z@[N,S]^2": 2,
    "sigma@[N,S]": 1,
    "sigma'@[N,S]": 1,
    "sigma''@[N,S]": 1,
    "f(z@[N,S])": 2,
    "g(z@[#,S], z@[#,S])": 2,
    "W@[N,M]": 1,
    "W@[N,M] z@[N,S]": 1,
    "b@[N]": 1,
    "Ghat@[S,S]": 2,
    "Ghat@[S.E,S.E]": 2,
    "Ghat@[S.E,S] grad[E](z@[N,S])": 3,
    "H@[N,N;S,S]": 2,
    "dH@[N,N,N;S,S,S]": 3,
    "ddIH@[N,N,N,N;S,S,S,S]": 4,
    "ddIIH@[N,N,N,N;S,S,S,S]": 4,
    "grad[E,F](z@[N,S]) grad[E,F](z@[N,S])": 3,
    "grad[E](z@[N,S]) grad[E](z~[M,S])": 2,
}


def label(below):
    return {-1: "@(l+1)", 0: ""}.get(below, f"@(l-{below})")


class Writer:
    def __init__(self, seed, layers=(0,), avoid="!"):
        """The factors lie in `layers`, and a weight reaches one further down. `avoid` matches kinds."""
        self.random, self.layers, self.used = Random(seed), layers, 0
        self.kinds = [kind for kind in FACTORS if not re.search(avoid, kind)]

    def fresh(self, letter):
        self.used += 1
        return f"{letter}{self.used}"

    def product(self, cost):
        random, bound = self.random, {}
        summing = random.choice([0, 0, 0.5, 1])

        def neuron(below):
            if random.random() >= summing:
                return random.choice([*NEURONS[below], "0", "0", "1"])
            if below not in bound or (len(bound[below]) < 2 and random.random() < 0.25):
                bound.setdefault(below, []).append(self.fresh("u1"))
                return bound[below][-1]
            return random.choice(bound[below])

        factors = []
        while cost > 0:
            kind = random.choice([kind for kind in self.kinds if FACTORS[kind] <= cost])
            cost -= FACTORS[kind]
            below = random.choice(self.layers)
            fixed = {"@": label(below), "~": label(below + 1), "E": self.fresh("e"), "F": self.fresh("e")}
            fixed["#"] = neuron(below) if "#" in kind else ""
            drawn = {
                "N": lambda below=below: neuron(below),
                "M": lambda below=below: neuron(below + 1),
                "S": lambda: random.choice([*SAMPLES, "0", "1"]),
            }
            factors.append("".join(drawn[c]() if c in drawn else fixed.get(c, c) for c in kind))
        sums = ",".join(name for names in bound.values() for name in names)
        return f"sum[{sums}]({' '.join(factors)})" if sums else " ".join(factors)

    def argument(self, cost):
        if self.random.random() < 0.15:
            return f"{self.product(cost)} - {self.product(self.random.randint(1, cost))}/2"
        return self.product(cost)

    def question(self, cost):
        cuts = sorted(
            self.random.sample(range(1, cost), min(cost - 1, self.random.choice([0, 0, 1, 1, 2, 3])))
        )
        parts = [self.argument(stop - start) for start, stop in zip([0, *cuts], [*cuts, cost])]
        return f"{('E', 'Cov', 'Cum', 'Cum')[len(cuts)]}[{', '.join(parts)}]"


def indices(seed, samples=2):
    """Values for the free indices, with neurons often equal."""
    random = Random(seed)
    neurons = {name: random.choice([0, 0, 1]) for names in NEURONS.values() for name in names}
    return neurons | {name: random.randrange(samples) for name in SAMPLES}


def nonzero_question(seed, network, cost, layers=(0,), avoid="!"):
    """A question, its indices and its exact value. It draws until that value is not zero."""
    writer = Writer(seed, layers, avoid)
    while True:
        question, free = writer.question(cost), indices(writer.random.random(), len(network.inputs))
        if exact := network.answer(question, free):
            return question, free, exact


# The layers that a question's factors lie in, the degrees of all the activations, the number of layer l,
# and whether the product is told that number.
SETTINGS = [
    ((0,), (1, 2, 2), 3, False),
    ((-1, 0), (1, 1, 2, 2), 3, False),
    ((0, 1), (1, 1, 2, 2), 4, False),
    ((-1, 0, 1), (1, 1, 1, 1, 2), 4, False),
    ((0,), (2, 3), 2, True),
    ((0, 1), (3, 2), 2, True),
]


def seeded_case(seed, cost, avoid="!"):
    """A wide network, a question about it with its indices and exact value, and the product's options."""
    layers, degrees, top, numbered = SETTINGS[seed % len(SETTINGS)]
    by_layer = seed // len(SETTINGS) % 2 == 1
    network = wide_network(seed, degrees, top, by_layer)
    case = nonzero_question(seed, network, cost, layers, avoid + "|~" * (top - max(layers) == 1))
    return network, case, {"by_layer": by_layer, "depth": top if numbered else None}
