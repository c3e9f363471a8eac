"""The diagram: a typed graph with its factors and its algebra. Every engine returns these."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from wickery.algebra.term import Monomial, Polynomial, Term

if TYPE_CHECKING:
    from pathlib import Path

    import networkx
    import sympy
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


class Node(NamedTuple):
    """A node, by the family of its diagram.

    gaussian: "field" is one Gaussian field and "tensor" one constant with indices, each the single entry
        of `factors`. "blob" holds a one-neuron cumulant of symbolic functions, without its derivatives. They
        stand in the order of the formula, before any delta is contracted, and a summed index joins the nodes
        that share it. `group` is the argument of the average, from 0, or -1, -2, … for the action's vertices.
    network: "leg" is an entry Ghat or one neuron's factors, in argument `group`. "blob" is a one-neuron
        cumulant in `layer`. "vertex" is a cumulant of line ends: `factors` lists, without indices, each
        tensor that it turns into as the fields of its lines are summed.
    tree: "output" is a node of a kernel, with its z in `factors`, and "error" is a leaf eps.
    """

    kind: Literal["field", "tensor", "leg", "blob", "vertex", "output", "error"]
    factors: Monomial = ()
    group: int = 0
    layer: int = 0  # how far below the top layer


class Line(NamedTuple):
    """A line between two nodes, given by their positions. Parallel lines are listed one by one.

    gaussian: "covariance", with `factors` the deltas and tensors of the covariance's term that was chosen.
        It is `traced` if that term ties two indices of one end, which equal indices in `factors` could hide.
    network: "leg" runs from a leg to its blob, and "line" from a blob down to a vertex or a lower blob.
        `strands` has, for each of the fields that run along it, the numbers of their directions.
    tree: "direction", with its number as the one strand.
    """

    kind: Literal["covariance", "leg", "line", "direction"]
    ends: tuple[int, int]
    factors: Monomial = ()
    strands: tuple[tuple[int, ...], ...] = ()
    traced: bool = False


class Shape(NamedTuple):
    family: Literal["gaussian", "network", "tree"]
    nodes: tuple[Node, ...]
    lines: tuple[Line, ...]
    # What multiplies the picture to give the diagram's value: its count, and the constants that are not drawn.
    front: Term | None = None


@dataclass(frozen=True)
class Diagram:
    """One distinct diagram. Its graph and its algebra are built when they are first asked for."""

    order: int  # vertices of the action, power of 1/n, or power of the learning rate
    multiplicity: int  # contractions in one relabelling
    symmetry: int  # automorphisms, with the legs fixed
    perms: int  # relabellings of the free indices that it stands for
    coefficient: Fraction  # in front of one relabelling, without n
    n_power: int
    build_shape: Callable[[], Shape] = field(repr=False, compare=False)
    build_terms: Callable[[], Polynomial] = field(repr=False, compare=False)

    __eq__, __hash__ = object.__eq__, object.__hash__

    @cached_property
    def shape(self) -> Shape:
        return self.build_shape()

    @cached_property
    def terms(self) -> Polynomial:
        """The whole value of one relabelling, with its coefficient and its power of n."""
        return self.build_terms()

    @property
    def algebra(self) -> str:
        from wickery.algebra.text import text

        return text(self.terms)

    @property
    def latex(self) -> str:
        from wickery.algebra.latex import latex

        return latex(self.terms)

    def to_sympy(self) -> sympy.Expr:
        from wickery.algebra.symbolic import to_sympy

        return to_sympy(self.terms)

    @property
    def graph(self) -> networkx.MultiGraph:
        import networkx

        graph = networkx.MultiGraph(family=self.shape.family)
        graph.add_nodes_from((number, node._asdict()) for number, node in enumerate(self.shape.nodes))
        graph.add_edges_from((*line.ends, line._asdict()) for line in self.shape.lines)
        return graph

    def draw(self, ax: Axes, **options: Any) -> Artist:
        """Draw into a matplotlib axes."""
        from wickery import render

        return render.draw(self, ax, **options)

    def save(self, path: str | PathLike[str], **options: Any) -> list[Path]:
        """Write a figure. The suffix picks the format."""
        from wickery import render

        return render.save(self, path, **options)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from wickery import render

        return render.notebook_diagram(self)
