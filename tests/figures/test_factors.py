"""What stands before a picture, times the picture as the manual says to read it, is the diagram's value.

Each reading takes only the nodes and the lines, and is compared with the algebra in exact numbers.
"""

from itertools import pairwise, product
from math import prod
from random import Random

import pytest

import naive_algebra as poly
import wickery as wk
from naive_gaussian import Gaussians
from naive_network import KERNELS
from naive_notation import Symbol
from naive_tensors import NetworkValues, wide_network
from naive_terms import GaussianValues, indices_in
from wickery.algebra.pattern import arrange
from wickery.algebra.substitution import renamed, sum_over
from wickery.algebra.term import DIRECTION, FREE, LONE, SUMMED, Average, Tensor, Term, delta, free, summed
from wickery.learning import bayes
from wickery.reading.kernels import sides

SIZES = {"n": 2, "N": 2, "m": 3, "M": 2, "n@0": 3, "n@1": 3, "n@2": 2}


class Numbers(GaussianValues):
    """A seeded number for each entry of each tensor. A kernel is its tree of derivatives of z."""

    def __init__(self):
        super().__init__(Gaussians(sizes=SIZES, degree=4))

    def tensor(self, tensor, indices):
        label = tensor.name + f"@{tensor.layer}" * bool(tensor.layer)
        if label in SIZES or label in ("delta", "G"):
            return super().tensor(tensor._replace(name=label), indices)
        if tree := KERNELS.get(label.removesuffix("hat")):
            edges = sorted(set("".join(tree)))
            return sum(
                prod(
                    self.output(indices[k :: len(tree)], [along[edges.index(e)] for e in own])
                    for k, own in enumerate(tree)
                )
                for along in product(range(2), repeat=len(edges))
            )
        if tensor.name == "z":
            return self.output(indices, [])
        if tensor.name.startswith("grad"):
            rank = int(tensor.name.removeprefix("grad"))
            return self.output(indices[:rank], indices[rank:])
        return Random(str((label, arrange(indices, tensor.pattern)))).randint(2, 99)

    def output(self, indices, along):
        if indices == ("residual",):  # the test input's, less its regression from the training set
            weights = (self.factor(Tensor("Hhat", (X, D)), (1, d)) * self.factor(X_I, (d,)) for d in range(2))
            return self.output((1,), along) - sum(w * self.output((d,), along) for d, w in enumerate(weights))
        return Random(str((indices, sorted(along)))).randint(2, 99)


X, D = free("x"), free("d")
X_I = Tensor("X_I", (D,))
NUMBERS = Numbers()
SAMPLES = {"a": 0, "b": 1, "c": 1, "d": 0, "e": 0, "f": 1, "x": 1, "w": 0, "xbar": "residual"}
# With equal neurons, and with some that differ.
CASES = [SAMPLES | dict(zip("ijkm", neurons)) for neurons in ((0, 0, 0, 0), (0, 1, 1, 0))]


def assert_read(expansion, reading, values=NUMBERS, cases=CASES):
    assert expansion.diagrams
    for diagram in expansion:
        expected = [values.total(diagram.terms, case) for case in cases]
        assert any(expected) and [reading(diagram.shape, case) for case in cases] == expected, diagram.algebra


def read_gaussian(shape, case, numbers):
    """A line is its term of the covariance, whose number is in `numbers`. At a blob it differentiates."""
    coefficient, factors = shape.front.coefficient, list(shape.front.factors)
    derivatives = {k: [] for k, node in enumerate(shape.nodes) if node.kind == "blob"}
    for number, line in enumerate(shape.lines):
        if not derivatives.keys() & set(line.ends):
            coefficient *= numbers.get(" ".join(f.name for f, k in line.factors for _ in range(abs(k))), 1)
            factors += line.factors
            continue
        ends = []
        for side, end in enumerate(line.ends):
            neuron, sample = indices_in(shape.nodes[end].factors[0][0])[:2]
            if end in derivatives:
                derivatives[end].append((sample := summed(100 + 2 * number + side, "N"),))
            ends.append((neuron, sample))
        neurons, samples = zip(*ends)
        factors += [(delta(*neurons), 1), (Tensor("G", samples), 1)]
    for number, node in enumerate(shape.nodes):
        if node.kind == "tensor":
            factors += node.factors
        elif node.kind == "blob":
            parts = node.factors[0][0].parts
            factors += [(delta(*neurons), 1) for neurons in pairwise(part[0][0].indices[0] for part in parts)]
            parts = tuple(
                tuple((f._replace(indices=(LONE, *f.indices[1:])), k) for f, k in part) for part in parts
            )
            factors.append((Average("<>", parts, tuple(derivatives[number])), 1))
    sums = {i for node in shape.nodes for f, _ in node.factors for i in indices_in(f) if i.kind == SUMMED}
    return NUMBERS.total([sum_over(Term(coefficient, tuple(factors)), sums)], case)


QUARTIC = {"action": "g sum[x](z[x]^4)/24", "vertices": 2}
PAIRED = {"action": "-sum[p,q,r,s,u,w](v[(p,q),(r,s)] z[u,p] z[u,q] z[w,r] z[w,s])/8", "vertices": 1}
TRACELESS = "X[i,j] X[k,l] = 2 delta[i,l] delta[j,k] - 3 delta[i,j] delta[k,l]/n"
GAUSSIAN = [
    ("<3 z[a]^2 z[b]^3 z[c]>", {}, {}),
    ("<(sum[i](z[i,a]^2)/n)^3>", {}, {}),
    ("<z[a] z[b]>", QUARTIC, {}),
    ("<z[a]; z[b]; z[c]; z[d]>", QUARTIC | {"perms": True}, {}),
    ("<z[i,a] z[j,b]>", PAIRED, {}),
    ("<sum[p](J[p] (z[p] + 2 Phi[p]))^2 z[a]^2>", {}, {}),
    ("<s sum[i:3](u[i]^2)^2>", {"gaussian": "u[i] u[j] = 5 delta[i,j]"}, {"delta": 5}),
    ("<u[i] u[j] u[k]^2>", {"gaussian": "u[i] u[j] = 2 delta[i,j] - 3 t[i] t[j]"}, {"delta": 2, "t t": -3}),
    ("<tr((X X^T)^3)>/m", {"gaussian": "X[i,j:m] X[k,l] = delta[i,k] delta[j,l]/n"}, {}),
    ("<tr(X^4)>", {"gaussian": TRACELESS}, {"delta delta": 2, "delta delta n": -3}),
    ("<f(z[i,a]) z[j,b]^2>", {}, {}),
    ("<f(z[0,a]) h(z[0,b]) sum[i](f(z[i,a]))^2 z[j,b]>", {}, {}),
    ("<f(z[a]); h(z[b])>", QUARTIC | {"vertices": 1}, {}),
    ("<f(z[i,a]) h(z[j,b])>", PAIRED, {}),
    ("<sum[i](f(z[i,a]))/n>", PAIRED, {}),
    ("E[z[i,a] z[j,b]]", {"unroll": True, "depth": 2, "activation": "3 z^2 + z"}, {}),
    ("E[H[i,j;a,b]]", {"unroll": True, "depth": 3, "by_layer": True}, {}),
    ("E[z[0,a]^4]", {"unroll": True, "depth": 2, "cw": 2, "cb": 0}, {"delta delta n": 2}),
]


@pytest.mark.parametrize(("question", "options", "numbers"), GAUSSIAN, ids=[case[0] for case in GAUSSIAN])
def test_gaussian_pictures(question, options, numbers):
    assert_read(wk.expand(question, **options), lambda shape, case: read_gaussian(shape, case, numbers))


@pytest.mark.parametrize("quantity", bayes.QUESTIONS)
def test_bayesian_pictures(quantity):
    assert_read(bayes.diagrams(quantity), lambda shape, case: read_gaussian(shape, case, {"Kinv delta": -1}))


def read_tree(shape, case, given):
    """A node is an output, differentiated along its edges, and an open one has an error beside it.

    Every index that is not `given` is summed.
    """
    factors = list(shape.front.factors)
    for number, node in enumerate(shape.nodes):
        ((label, _),) = node.factors
        along = [summed(100 + k, "2") for k, line in enumerate(shape.lines) for e in line.ends if e == number]
        if along or node.kind == "output":
            factors.append((Tensor(f"grad{len(label.indices)}", (*label.indices, *along)), 1))
        factors += node.factors if node.kind == "error" else ()
    names = {i for f, _ in factors for i in f.indices if i.kind == FREE and i.name not in given}
    factors = renamed(tuple(factors), {index: summed(k, "2") for k, index in enumerate(sorted(names))})
    return NUMBERS.total([Term(shape.front.coefficient, factors)], case)


@pytest.mark.parametrize(
    ("question", "order", "given"),
    [
        ("z[i,a]", 3, "ia"),
        ("H[i,j;a,b]", 2, "ijab"),
        ("z[i,a]^2 z[j,b]", 2, "ijab"),
        ("sum[i,a](eps[i,a]^2)/2", 3, ""),
        ("3 sum[a](y[0,a] z[0,a])/n", 2, ""),
    ],
)
def test_update_trees(question, order, given):
    assert_read(wk.update(question, order), lambda shape, case: read_tree(shape, case, set(given)))


@pytest.mark.parametrize(("method", "steps"), [("gd", None), ("gd", "t"), ("flow", None), ("newton", None)])
def test_projectors(method, steps):
    solved = wk.projectors(method, steps=steps)
    assert_read(solved, lambda shape, case: read_tree(shape, case, {"x", "xbar"}), cases=CASES[:1])


def entry(layer, *fields):
    """Of the metric, between two fields that are each a sample and its directions."""
    samples, directions = zip(*sorted(fields))
    return Symbol("Ghat", samples, layer, directions)


def blob_value(parts, lines, mean):
    """A cumulant, written in moments, with each line's two derivatives on each moment in turn."""
    total = 0
    for blocks in poly.partitions(tuple(range(len(parts)))):
        whole = [poly.multiply(*(parts[k] for k in block)) for block in blocks]
        for targets in product(range(len(blocks)), repeat=len(lines)):
            moments = list(whole)
            for target, fields in zip(targets, lines):
                for field in fields:
                    moments[target] = poly.differentiate(moments[target], field)
            total += poly.moebius(blocks) * prod(map(mean, moments))
    return total


def read_network(shape, case, values):
    """A blob is a cumulant of one neuron at infinite width, and a vertex one of entries, without its 1/n.

    A line differentiates its blob by any two fields, and brings their entry to the node below.
    """
    net, nodes = values.net, shape.nodes

    def exact(network, entries):
        return network.cumulant([[(1, (symbol,))] for symbol in entries])

    def ends(layer, *zs):
        return entry(layer, *((z.indices[1], z.directions) for z in zs))

    def field(indices):
        return case[indices[0].name], tuple(f"e{e.number}" for e in indices[1:] if e.kind == DIRECTION)

    def own(factor):
        z = Symbol("z", (0, field(factor.indices[1:])[0]), net.layer(factor.layer))
        named = Symbol(factor.name, layer=z.layer)
        return net.function(named, [poly.variable(z)]) if factor.derivative else poly.variable(z)

    mean = poly.gaussian_mean(lambda u, v: exact(values.limit, [ends(u.layer, u, v)]))
    members = {k: [] for k, node in enumerate(nodes) if node.kind != "leg"}
    neurons = {k: set() for k in members}
    for leg, blob in (line.ends for line in shape.lines if line.kind == "leg"):
        (first, _), *_ = factors = nodes[leg].factors
        if first.name == "Ghat":
            members[blob].append(entry(net.layer(first.layer), *map(field, sides(first))))
        else:
            members[blob].append(poly.multiply(*(own(f) for f, power in factors for _ in range(power))))
            if (neuron := first.indices[0]).kind != SUMMED:
                neurons[blob].add(case.get(neuron.name, neuron.number))

    def rest(order, members):
        if not order:
            return 1
        here, held = order[0], members[order[0]]
        if nodes[here].kind == "vertex":
            width = net.widths[held[0].layer - 1]
            value = exact(net, held) - (0 if held[1:] else exact(values.limit, held))
            return value and value * width ** max(1, len(held) - 1) * rest(order[1:], members)
        parts = [net.share(part, 0) if isinstance(part, Symbol) else part for part in held]
        fields = sorted({z for part in parts for monomial in part for z in monomial})
        below = [line.ends[1] for line in shape.lines if line.ends[0] == here]
        total = 0
        for lines in product(product(fields, repeat=2), repeat=len(below)):
            if value := blob_value(parts, lines, mean):
                passed = dict(members)
                for node, (u, v) in zip(below, lines):
                    passed[node] = [*passed[node], ends(u.layer, u, v)]
                total += value * rest(order[1:], passed)
        return total

    alike = all(len(named) < 2 for named in neurons.values())
    return (
        alike
        * values.total([shape.front], case)
        * rest(sorted(members, key=lambda k: nodes[k].layer), members)
    )


@pytest.mark.parametrize(
    ("question", "order", "samples"),
    [
        ("V@(l+1)[a,b,c,d]", 0, 2),
        ("V@(l+1)[a,b,c,d]", 1, 1),
        ("V6@(l+1)[a,b,c,d,e,f]", 0, 1),
        ("V8@(l+1)[a,b,c,d,e,f,x,w]", 0, 1),
        *((f"{name}@(l+1)[a,b]", 0, 2) for name in ("G1", "Theta")),
        ("H1@(l+1)[a,b]", 0, 1),
        *((f"{name}@(l+1)[a,b,c,d]", 0, 1) for name in "ABDFPQRSTU"),
        ("3 CW Cov[f(z[i,a])^3, g(z[j,b])^3]", 2, 1),
        ("Var[sum[i](z[i,a]^2)/n]", 1, 2),
        ("E[z[i,a] z[j,b] z[k,c] z[m,d]]", 1, 2),
        ("Cov[z@(l+1)[0,a]^2, f(z[0,b])]", 1, 2),
    ],
)
def test_network_pictures(question, order, samples):
    # G1 vanishes in the second layer, so where it occurs the layer called l is the third.
    degrees = (2, 2, 3) if order or "1@" in question else (2, 4)
    values = NetworkValues(wide_network(0, degrees, len(degrees), by_layer=True, samples=samples))
    cases = [case | {name: case[name] % samples for name in "abcdefxw"} for case in CASES]
    expansion = wk.expand(question, order=order, by_layer=True, perms=True)
    assert_read(expansion, lambda shape, case: read_network(shape, case, values), values, cases)
