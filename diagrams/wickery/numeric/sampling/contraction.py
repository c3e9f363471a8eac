"""How each direction of a product is averaged: exactly where that is cheap, or else by drawing it.

The mean of (e·u)(e·v) over a direction e is u·λv. So a factor with one direction left may be removed, if
that direction is set to λ times the factor's gradient. Working inwards from the leaves, this contracts any
tree of kernels exactly, for the price of a backward pass a node. A direction on a cycle, between summed
neurons or between two arguments of a cumulant is drawn as the Gaussian that it is. Neither way has a bias.
"""

from __future__ import annotations

from typing import NamedTuple

from wickery.numeric.sampling.observables import Field, Fields, Observable


class Direction(NamedTuple):
    """Drawn under the name `drawn`, or else the learning rates times the gradient of `of[0]`."""

    drawn: str
    of: tuple[Derivative, ...] = ()


class Derivative(NamedTuple):
    """A field, differentiated along known directions."""

    field: Field
    along: tuple[Direction, ...] = ()


class Product(NamedTuple):
    coefficient: float
    factors: tuple[Derivative, ...]
    overlaps: tuple[tuple[Derivative, Derivative], ...]  # pairs of gradients, joined by the learning rates


Recipe = tuple[Product, ...]


def recipe(observable: Observable, argument: int) -> Recipe:
    """The arguments of a cumulant draw their closed directions apart, so that the noise is not shared."""
    return tuple(_contract(fields, coefficient, argument) for fields, coefficient in observable)


def _contract(fields: Fields, coefficient: float, argument: int) -> Product:
    nodes = [Derivative(field) for field in fields]
    overlaps = []
    while names := sorted({name for node in nodes for name in node.field.directions}):
        if shared := [name for name in names if not name.startswith("#")]:
            nodes = _set(nodes, shared[0], Direction(shared[0]))
        elif leaves := [node for node in nodes if _is_leaf(node)]:
            leaf = min(leaves, key=lambda node: len(node.along))
            (name,) = leaf.field.directions
            nodes.remove(leaf)
            partner = next(node for node in nodes if name in node.field.directions)
            if _is_leaf(partner):
                nodes.remove(partner)
                overlaps.append((_bare(leaf), _bare(partner)))
            else:
                nodes = _set(nodes, name, Direction("", (_bare(leaf),)))
        else:
            nodes = _set(nodes, names[0], Direction(f"{argument}{names[0]}"))
    return Product(coefficient, tuple(sorted(nodes)), tuple(overlaps))


def _is_leaf(node: Derivative) -> bool:
    return node.field.name == "neuron" and node.field.neurons[0] >= 0 and len(node.field.directions) == 1


def _bare(node: Derivative) -> Derivative:
    return node._replace(field=node.field._replace(directions=()))


def _set(nodes: list[Derivative], name: str, direction: Direction) -> list[Derivative]:
    return [
        Derivative(
            field._replace(directions=tuple(d for d in field.directions if d != name)),
            tuple(sorted(along + (direction,) * field.directions.count(name))),
        )
        for field, along in nodes
    ]
