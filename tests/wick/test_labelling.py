"""The labeller against igraph."""

from itertools import combinations
from math import factorial
from random import Random

import igraph
import pytest
from sympy.combinatorics import Permutation, PermutationGroup

from wickery.algebra.labelling import label, refine


def random_graph(seed):
    """Copies of a few small pieces, often on a hub, or a regular graph, which refinement cannot split."""
    random = Random(seed)
    if seed % 3 == 0:
        count, degree = 2 * random.randint(2, 6), random.randint(2, 4)
        ends = [node for node in range(count) for _ in range(degree)]
        random.shuffle(ends)
        return [0] * count, [(u, v, 0) for u, v in zip(ends[::2], ends[1::2])]
    colours, edges = [5], []
    for _ in range(random.randint(1, 3)):
        size = random.randint(1, 5)
        shades = random.choices([0, 0, 0, 1], k=size)
        inner = [(*random.choices(range(size), k=2), random.choice([0, 0, -1, 2])) for _ in range(size)]
        if random.random() < 0.4:
            shades, inner = [0] * size, [(k, (k + 1) % size, 0) for k in range(size)]
        on_hub = random.random() < 0.5
        for _ in range(random.randint(1, 3)):
            edges += [(u + len(colours), v + len(colours), colour) for u, v, colour in inner]
            edges += [(0, len(colours), 0)] * on_hub
            colours += shades
    return colours, edges


def rook_and_shrikhande():
    """Two graphs with equal counts of common neighbours, side by side."""
    steps = [
        {(0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (3, 0)},
        {(0, 1), (0, 3), (1, 0), (3, 0), (1, 1), (3, 3)},
    ]
    return [0] * 32, [
        (16 * side + u, 16 * side + v, 0)
        for side in (0, 1)
        for u, v in combinations(range(16), 2)
        if ((u // 4 - v // 4) % 4, (u - v) % 4) in steps[side]
    ]


GRAPHS = [*map(random_graph, range(300)), rook_and_shrikhande(), ([], []), ([3], [])]


def bundles(edges, names):
    found = {}
    for u, v, colour in edges:
        found.setdefault(tuple(sorted((names[u], names[v]))), []).append(colour)
    return {ends: tuple(sorted(shades)) for ends, shades in found.items()}


def automorphisms_by_igraph(colours, edges):
    """igraph wants a simple graph with plain edges, so each bundle of edges becomes a node."""
    kinds, links = [("node", colour) for colour in colours], []
    for ends, shades in bundles(edges, range(len(colours))).items():
        links += [(end, len(kinds)) for end in set(ends)]
        kinds.append(("edges", shades))
    return igraph.Graph(len(kinds), links).count_automorphisms(color=[kinds.index(kind) for kind in kinds])


def form(colours, edges):
    order = label(colours, edges).order
    assert sorted(order) == list(range(len(colours)))
    return [colours[node] for node in order], bundles(edges, {node: k for k, node in enumerate(order)})


def test_automorphisms_are_counted_as_igraph_counts_them():
    for graph in GRAPHS:
        assert label(*graph).automorphisms == automorphisms_by_igraph(*graph), graph


def test_the_canonical_form_does_not_depend_on_the_numbering():
    random = Random(0)
    for colours, edges in GRAPHS * 2:
        name = random.sample(range(len(colours)), len(colours))
        shuffled = random.sample([(name[v], name[u], colour) for u, v, colour in edges], len(edges))
        assert form([colours[name.index(k)] for k in range(len(name))], shuffled) == form(colours, edges)


def test_the_generators_generate_the_whole_group():
    for colours, edges in GRAPHS[:60]:
        _, automorphisms, generators = label(colours, edges)
        for image in generators:
            assert [colours[node] for node in image] == colours
            assert bundles(edges, image) == bundles(edges, range(len(colours)))
        assert PermutationGroup(list(map(Permutation, generators))).order() == automorphisms


def test_nodes_of_one_refined_colour_have_the_same_surroundings():
    for colours, edges in GRAPHS:
        finer = refine(colours, edges)
        around = [[] for _ in colours]
        for u, v, colour in edges:
            around[u].append((finer[v], colour))
            around[v].append((finer[u], colour))
        views = {(finer[node], colours[node], *sorted(around[node])) for node in range(len(colours))}
        assert len(views) == len(set(finer))


@pytest.mark.parametrize("copies", [2, 40, 1100])
def test_many_equal_pieces(copies):
    assert label([0, 1] * copies, [(2 * k, 2 * k + 1, 0) for k in range(copies)]).automorphisms == factorial(
        copies
    )
