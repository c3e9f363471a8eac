"""Seeded random Gaussian questions, as text."""

from random import Random
from typing import NamedTuple

# Each family has its declarations, and its fields and constants with the kinds of their slots.
FAMILIES = {
    "vector": ([], ["z nN"], ["Phi nN", "A nn", "y NN", "v NNNN", "delta nn", "c N"]),
    "one neuron": ([], ["z N"], ["c N", "y NN", "B NN", "v NNNN"]),
    "real": (["X[i,j:m] X[k,u:m] = delta[i,k] delta[j,u]"], ["X nm"], ["A nn", "B nm", "y mm"]),
    "square": (["X[i,j] X[k,u] = s delta[i,k] delta[j,u]"], ["X nn", "z nN"], ["A nn", "B nn"]),
    "complex": (["Z[i,j:m] Zbar[k,u:m] = delta[i,k] delta[j,u]"], ["Z nm", "Zbar nm"], ["B nm", "A nn"]),
    "hermitian": (["X[i,j] X[k,u] = delta[i,u] delta[j,k]"], ["X nn"], ["B nn", "A nn"]),
    "symmetric": (["X[i,j] X[k,u] = delta[i,k] delta[j,u] + delta[i,u] delta[j,k]"], ["X nn"], ["B nn"]),
    "traceless": (["X[i,j] X[k,u] = n delta[i,u] delta[j,k] - delta[i,j] delta[k,u]"], ["X nn"], ["B nn"]),
    "tensor": (["X[i,j] X[k,u] = C[i,j,k,u]"], ["X nn"], ["A nn", "delta nn"]),
    "separable": (["X[i,j:m] X[k,u:m] = S[i,k] M[j,u]"], ["X nm"], ["B nm"]),
    "coupled": (
        ["P[i] P[j] = 2 delta[i,j]", "P[i] Q[j] = B[i,j]", "Q[i] Q[j] = S[i,j]", "phi phi = s"],
        ["P n", "Q n", "phi "],
        ["c n", "A nn"],
    ),
}
FREE = {"n": ["i", "j", "k"], "N": ["a", "b", "d"], "m": ["h", "o"]}
BOUND = {"n": "u", "N": "p", "m": "q"}


class Question(NamedTuple):
    text: str
    declarations: list
    action: str | None
    vertices: int


def spell(name, indices):
    if name == "v":
        return "v[({},{}),({},{})]".format(*indices)
    inside = ",".join(indices)
    return f"{name}[({inside})]" if name in "Ay" else f"{name}[{inside}]" if indices else name


class Writer:
    def __init__(self, seed, family, plain=False):
        """A plain writer leaves out sums of terms, whose merging makes a multiplicity a matter of taste."""
        self.random, self.plain = Random(seed), plain
        self.declarations, fields, constants = FAMILIES[family]
        self.fields = [entry.split(" ") for entry in fields]
        self.constants = [entry.split(" ") for entry in constants]
        if plain:
            self.constants = [entry for entry in self.constants if entry[0] != "delta"]
        self.used = 0

    def product(self, degree, outside):
        """A product of `degree` fields and some constants. An index is unsummed with chance `outside`."""
        random, bound = self.random, {kind: [] for kind in BOUND}

        def index(kind, may_open):
            if random.random() < outside or not (may_open or bound[kind]):
                return random.choice([*FREE[kind], *FREE[kind], "0", "1"]) if outside else "0"
            if may_open and (not bound[kind] or random.random() < 0.7 ** (1 + sum(map(len, bound.values())))):
                self.used += 1
                bound[kind].append(f"{BOUND[kind]}{self.used}")
                return bound[kind][-1]
            return random.choice(bound[kind])

        factors = []
        for name, kinds in random.choices(self.fields, k=degree):
            indices = [index(kind, True) for kind in kinds]
            factors.append(spell(name, indices))
            if not self.plain and random.random() < 0.2:
                factors[-1] = f"({factors[-1]} {random.choice('+-')} {spell(f'{name}0', indices)})"
        for name, kinds in random.choices(self.constants, k=random.choice([0, 0, 1, 1, 2])):
            factors.append(spell(name, [index(kind, False) for kind in kinds]))
        slots = [name + ":m" * (kind == "m") for kind, names in bound.items() for name in names]
        return f"sum[{','.join(slots)}]({' '.join(factors)})" if slots else f"({' '.join(factors)})"

    def trace(self, degree):
        """A trace of matrices and their transposes, such that the ranges fit."""
        matrices = [(name, kinds) for name, kinds in self.fields if kinds in ("nn", "nm")]
        if not matrices or degree % 2 and matrices[0][1] == "nm":
            return self.product(degree, 0)
        turned = [k % 2 if matrices[0][1] == "nm" else self.random.random() < 0.4 for k in range(degree)]
        return f"tr({' '.join(self.random.choice(matrices)[0] + '^T' * t for t in turned)})"

    def argument(self, degree, outside):
        pieces = []
        while degree:
            size = self.random.randint(1, min(degree, 4))
            power = self.random.randint(1, degree // size)
            piece = self.trace(size) if self.random.random() < 0.3 else self.product(size, outside)
            if not self.plain and self.random.random() < 0.2:
                piece = f"({piece} - {self.product(self.random.randint(1, size), outside)}/2)"
            pieces.append(piece + f"^{power}" * (power > 1))
            degree -= size * power
        return " ".join(pieces)

    def question(self, fields):
        """An average with at most `fields` fields in any one contraction."""
        random, action, vertices = self.random, None, 0
        if random.random() < 0.4:
            degree = random.choice([2, 3, 4])
            vertices = random.randint(1, min(3, fields // degree))
            action, fields = (
                f"{random.choice(['', '-'])}{self.argument(degree, 0)}/3",
                fields - degree * vertices,
            )
            if not self.plain and random.random() < 0.4:
                action += f" + t0 {self.product(2, 0)}"
            if not fields or random.random() < 0.25:
                return Question("logZ", self.declarations, action, vertices)
        fields -= 2 * (fields > 4 and random.random() < 0.4)
        cuts = sorted(random.sample(range(1, fields), min(fields - 1, random.choice([0, 0, 1, 1, 2, 3]))))
        outside = random.choice([0, 0.2, 0.5, 1])
        parts = [self.argument(stop - start, outside) for start, stop in zip([0, *cuts], [*cuts, fields])]
        return Question(f"<{'; '.join(parts)}>", self.declarations, action, vertices)


def sizes_and_indices(seed):
    """Sizes that all differ, and values for the free indices, some of them equal."""
    random = Random(seed)
    sizes = dict(zip(["n", "N", "m"], random.choice([(3, 2, 4), (2, 3, 4), (3, 4, 2)])))
    return sizes, {name: random.randrange(2) for names in FREE.values() for name in names}


def function_question(seed, most=3):
    """Fields and symbolic functions on free, fixed and summed neurons, often under an action."""
    random = Random(seed)

    def factor():
        neuron, a, b = random.choice("ij001u"), *random.choices("ab0", k=2)
        z = f"z[{neuron},{a}]"
        body = random.choice(
            [z, z, f"f({z})", f"g({z}, z[{neuron},{b}])", f"sigma[{neuron},{a}]", f"sigma'[{neuron},{a}] {z}"]
        )
        return f"sum[u]({body})" if neuron == "u" else body

    factors = [f"f(z[{random.choice('i0')},a])", *(factor() for _ in range(random.randint(0, most)))]
    inside = factors[0] + "".join(random.choice([" ", "; "]) + factor for factor in factors[1:])
    actions = [
        None,
        "sum[p,q,u](y[(p,q)] z[u,p] z[u,q])/2",
        "sum[u,p](z[u,p]^3 Phi[u,p]) + z[0,0]",
        "-sum[p,q,r,s,u,w](v[(p,q),(r,s)] z[u,p] z[u,q] z[w,r] z[w,s])/8",
    ]
    action = random.choice(actions)
    vertices = 0 if action is None else 1 + (len(factors) < 3 and "v[" not in action)
    return Question(f"<{inside}>", [], action, vertices)
