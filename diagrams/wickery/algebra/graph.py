"""A product of factors as a coloured graph, whose isomorphisms are the renamings of its indices."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from wickery.algebra.labelling import Labelling, label
from wickery.algebra.pattern import Group, parse_pattern
from wickery.algebra.term import Factor, Index, Monomial, Tensor, indices_of


class Graph(NamedTuple):
    colours: list[tuple[Any, ...]]  # any values that can be sorted together
    edges: list[tuple[int, int, int]]
    indices: dict[Index, int]  # the node of each index that may be renamed
    factors: list[int]  # the node of each factor

    def ranks(self, pinned: Sequence[int] = ()) -> list[int]:
        """The colours as numbers, with one of its own for each node in `pinned`."""
        rank = {colour: number for number, colour in enumerate(sorted(set(self.colours)))}
        own = {node: number for number, node in enumerate(pinned, len(rank))}
        return [own.get(node, rank[colour]) for node, colour in enumerate(self.colours)]

    def labelling(self, pinned: Sequence[int] = ()) -> Labelling:
        return label(self.ranks(pinned), self.edges)


def graph_of(factors: Monomial, loose: Container[Index] = ()) -> Graph:
    """Bound indices, and the free ones in `loose`, become nodes. All others are part of a colour."""
    graph = Graph([], [], {}, [])
    colours, edges, indices, _ = graph

    def node(colour: tuple[Any, ...]) -> int:
        colours.append(colour)
        return len(colours) - 1

    def movable(index: Index) -> bool:
        return index.bound or index in loose

    def add_group(
        group: Group, values: tuple[Index, ...], head: tuple[Any, ...], ties: dict[str, int]
    ) -> int:
        here, held = node(()), []
        for place, member in enumerate(group.members, 1):
            place *= group.ordered
            if isinstance(member, Group):
                child = add_group(member, values, (head[0] + 1, "group"), ties)
            elif isinstance(member, str):
                child = ties[member] if member in ties else ties.setdefault(member, node((-1, -1, "")))
            elif movable(index := values[member]):
                if index not in indices:
                    indices[index] = node((-1, index.kind, index.name if index.bound else ""))
                child = indices[index]
            else:
                held.append((place, index))
                continue
            edges.append((here, child, place))
        colours[here] = (*head, *sorted(held))
        return here

    def add_factor(factor: Factor, power: int, depth: int) -> int:
        if not any(map(movable, indices_of(((factor, power),)))):
            return node((depth, "whole", factor, power))
        if isinstance(factor, Tensor):
            name, values, pattern, layer, derivative = factor
            head = (depth, "tensor", name, pattern, layer, derivative, power)
            return add_group(parse_pattern(pattern, len(values)), values, head, {})
        here = node((depth, "average", factor.name, power))
        for line in factor.lines:
            edges.append(
                (here, add_group(Group(False, tuple(range(len(line)))), line, (depth + 1, "line"), {}), 0)
            )
        for part in factor.parts:
            holder = here
            if len(factor.parts) > 1 and len(part) > 1:
                holder = node((depth + 1, "part"))
                edges.append((here, holder, 0))
            for inner, inner_power in part:
                edges.append((holder, add_factor(inner, inner_power, depth + 2), len(factor.parts) > 1))
        return here

    graph.factors.extend([add_factor(factor, power, 0) for factor, power in factors])
    return graph
