"""Put matrices in the order of their products, and cut and turn each trace so that few pairings cross."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from wickery.algebra.term import SUMMED, Index
from wickery.diagram import Shape
from wickery_render.layout.indices import Slot, Strand, slots_of
from wickery_render.layout.planar import components

ALL_TRIED = 300  # up to so many ways to cut the traces are all tried


class Link(NamedTuple):
    """A factor in a chain, with its slots from left to right."""

    node: int
    slots: tuple[Slot, ...]


class Chain(NamedTuple):
    links: tuple[Link, ...]
    closed: bool  # a trace: every factor has two indices, which it shares with its neighbours alone


def meetings(shape: Shape) -> dict[Index, list[Slot]]:
    """The slots of each summed index."""
    found: dict[Index, list[Slot]] = {}
    for number, node in enumerate(shape.nodes):
        for place, index in enumerate(slots_of(node)):
            if index.kind == SUMMED:
                found.setdefault(index, []).append(Slot(number, place))
    return found


def chains_of(shape: Shape) -> list[Chain]:
    met = meetings(shape).values()
    partners = {slot: [other for other in slots if other != slot] for slots in met for slot in slots}
    slots = [
        tuple(Slot(k, place) for place in range(len(slots_of(node)))) for k, node in enumerate(shape.nodes)
    ]
    chains = []
    for members in components(range(len(slots)), ((s[0].node, other.node) for s in met for other in s)):
        closed = all(
            len(slots[k]) == 2 and all(len(partners.get(s, ())) == 1 for s in slots[k]) for k in members
        )
        first = min(members, key=lambda k: sum(slot in partners for slot in slots[k]))
        entry = next((slot for slot in slots[first] if slot not in partners), Slot(first, 0))
        links: dict[int, Link] = {}
        stack = [entry]
        while stack:
            node, place = stack.pop()
            if node not in links:
                links[node] = Link(
                    node, slots[node][::-1] if place and place == len(slots[node]) - 1 else slots[node]
                )
                stack += [other for slot in links[node].slots for other in partners.get(slot, ())[::-1]]
        chains.append(Chain(tuple(links.values()), closed))
    return chains


def _turns(chain: Chain) -> list[Chain]:
    if not chain.closed:
        return [chain]
    mirrored = tuple(Link(node, slots[::-1]) for node, slots in chain.links[::-1])
    return [
        Chain(links[k:] + links[:k], True) for links in (chain.links, mirrored) for k in range(len(links))
    ]


def _tangle(chains: Sequence[Chain], ribbons: Sequence[Sequence[Strand]]) -> tuple[int, int, int]:
    """The twists of ribbons, their crossings, and their lengths."""
    place = {
        slot: k
        for k, slot in enumerate(slot for chain in chains for link in chain.links for slot in link.slots)
    }
    spans, twists = [], 0
    for strands in ribbons:
        ends = [(place[strand.first], place[strand.second]) for strand in strands]
        spans.append(sorted(ends[0]))
        twists += sum(ends[0]) != sum(ends[-1])
    spans.sort()
    crossings = sum(c < b < d for (_, b), (c, d) in combinations(spans, 2))
    return twists, crossings, sum(b - a for a, b in spans)


def untangled(chains: Sequence[Chain], ribbons: Sequence[Sequence[Strand]]) -> list[Chain]:
    """The row of chains. Those with free ends keep their order, and the traces stand after the first."""
    row = sorted(chains, key=lambda chain: chain.closed)
    if (open_chains := sum(not chain.closed for chain in row)) > 1:
        row = [row[0], *row[open_chains:], *row[1:open_chains]]
    ribbons = [strands for strands in ribbons if strands]

    def cost(candidate: Sequence[Chain]) -> tuple[int, int, int]:
        return _tangle(candidate, ribbons)

    turns = list(map(_turns, row))
    if prod(map(len, turns)) <= ALL_TRIED and len(row) < 3:
        return list(min(product(*turns), key=cost))
    least = None
    while least != (least := cost(row)):
        for chain in [chain for chain in row if chain.closed]:
            rest = [other for other in row if other is not chain]
            rows = ([*rest[:k], turn, *rest[k:]] for k in range(len(row)) for turn in _turns(chain))
            row = min([row, *rows], key=cost)
    return row
