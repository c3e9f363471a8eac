"""Put matrices in the order of their products, and the traces in a row over which few pairings cross."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from wickery.algebra.term import SUMMED, Index
from wickery.diagram import Shape
from wickery_render.layout.indices import Slot, Strand, slots_of, strands_of
from wickery_render.layout.planar import components, neighbours, reach

CUTS_TRIED = 24
Ribbons = Mapping[int, Sequence[Strand]]  # by the number of the line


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


def _chains(shape: Shape) -> list[Chain]:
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


def pieces_of(shape: Shape) -> Iterator[tuple[list[Chain], Ribbons]]:
    """The chains that ribbons connect, with those ribbons."""
    chains = _chains(shape)
    owner = {link.node: k for k, chain in enumerate(chains) for link in chain.links}
    joined = [(owner[line.ends[0]], owner[line.ends[1]]) for line in shape.lines]
    for piece in components(range(len(chains)), joined):
        ribbons = {k: strands_of(shape, line) for k, line in enumerate(shape.lines) if joined[k][0] in piece}
        yield _oriented([chains[k] for k in piece], ribbons), ribbons


def transposed(chains: Sequence[Chain], ribbons: Ribbons) -> set[int]:
    """The ribbons that join the left of one matrix to the left of another, and so must twist."""
    lefts = {link.slots[0] for chain in chains for link in chain.links if link.slots[1:]}
    return {k for k, strands in ribbons.items() if any(a in lefts and b in lefts for a, b, _ in strands)}


def _oriented(chains: Sequence[Chain], ribbons: Ribbons) -> list[Chain]:
    """Each product runs the way that leaves untwisted the ribbon by which it is first reached."""
    owner = {link.node: k for k, chain in enumerate(chains) for link in chain.links}
    twists, twisted = transposed(chains, ribbons), {}
    for number, strands in ribbons.items():
        for a, b, _ in strands:
            twisted[owner[a.node], owner[b.node]] = twisted[owner[b.node], owner[a.node]] = number in twists
    flipped: dict[int, bool] = {}
    start = next((k for k, chain in enumerate(chains) if not chain.closed), 0)
    for k, parent in reach(neighbours(twisted), start).items():
        may_turn = k != start and (chains[k].closed or len(chains[k].links) > 1)
        flipped[k] = may_turn and flipped[parent] != twisted[parent, k]
    return [
        Chain(
            tuple(Link(node, slots[::-1]) for node, slots in links[::-1]) if flipped.get(k) else links, closed
        )
        for k, (links, closed) in enumerate(chains)
    ]


def untangled(chains: Sequence[Chain], ribbons: Ribbons) -> list[Link]:
    """The factors in a row over which ribbons need not cross, if the diagram is planar.

    Ribbons and traces bound faces, and a corner of a face lies between two factors of a trace. All the traces
    on one face can stand side by side in any one of its corners, each cut open at a corner of its own. The
    chains with free ends count as one trace, which is cut at the ends of the row.
    """
    held = [link for chain in chains if not chain.closed for link in chain.links]
    cycles = [cycle for cycle in (held, *(list(chain.links) for chain in chains if chain.closed)) if cycle]
    # A corner is known by the factor before it.
    after = {a.node: b for cycle in cycles for a, b in pairwise([*cycle, cycle[0]])}
    owner = {link.node: k for k, cycle in enumerate(cycles) for link in cycle}
    partner = {node: node for node in owner}
    for a, b, _ in (strand for strands in ribbons.values() for strand in strands):
        partner |= {a.node: b.node, b.node: a.node} if a.node != b.node else {}

    def cut(corner: int) -> list[Link]:
        links = [after[corner]]
        while links[-1].node != corner:
            links.append(after[links[-1].node])
        return links

    def row_from(last: int) -> list[Link]:
        guests: dict[int, list[int]] = {}
        corners = [chain.links[-1].node for chain in chains if not chain.closed] or [last]
        corners += [link.node for link in cut(last)]
        placed, walked = {owner[last]}, set()
        for host in corners:
            corner = host
            while corner not in walked:
                walked.add(corner)
                corner = partner[after[corner].node]
                if owner[corner] not in placed:
                    placed.add(owner[corner])
                    guests.setdefault(host, []).insert(0, corner)
                    corners += [link.node for link in cut(corner)]

        def emitted(corner: int) -> Iterator[Link]:
            for link in cut(corner):
                yield link
                for guest in guests.get(link.node, ()):
                    yield from emitted(guest)

        apart = [link for k, cycle in enumerate(cycles) if k not in placed for link in cycle]
        return [*emitted(last), *apart]

    def tangle(row: Sequence[Link]) -> tuple[int, int, int]:
        """The crossings, how often the row passes from one trace to another, and the ribbons' lengths."""
        place = {link.node: k for k, link in enumerate(row)}
        spans = sorted((place[u], place[v]) for u, v in partner.items() if place[u] < place[v])
        crossings = sum([c < b < d for (_, b), (c, d) in combinations(spans, 2)])
        return (
            crossings,
            sum(owner[a.node] != owner[b.node] for a, b in pairwise(row)),
            sum(b - a for a, b in spans),
        )

    return row_from(held[-1].node) if held else min(map(row_from, islice(owner, CUTS_TRIED)), key=tangle)
