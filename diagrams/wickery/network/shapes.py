"""A skeleton as the typed graph that is drawn."""

from collections.abc import Sequence

from wickery.algebra.term import DIRECTION, Index, Polynomial, Tensor, Term, indices_of
from wickery.diagram import Line, Node, Shape
from wickery.network.legs import Leg, Question
from wickery.network.symmetry import Skeleton
from wickery.network.tensors import entries_tensor
from wickery.network.values import ends_of, entries_in, line_tags, weight_tag
from wickery.reading.kernels import sides


def _fields(tensor: Tensor) -> list[tuple[Index, ...]]:
    """The directions of each field."""
    return (
        [side[1:] for side in sides(tensor)]
        if tensor.name == "Ghat"
        else [tensor.indices[2:] * (tensor.name == "z")]
    )


def _leg_fields(leg: Leg) -> list[tuple[Index, ...]]:
    """A leg of many factors is drawn with one strand for all those that have no direction."""
    fields = [
        field
        for factor, power in leg.factors
        if isinstance(factor, Tensor)
        for field in _fields(factor) * power
    ]
    return fields if len(fields) <= 2 else [field for field in fields if field] + [()] * (() in fields)


def shape_of(question: Question, skeleton: Skeleton, tagged: Polynomial, front: Term) -> Shape:
    """A line shows the directions that run along it in every term of the sum over its fields."""
    legs = question.legs
    directions = list(
        dict.fromkeys(i for leg in legs for i in indices_of(leg.factors) if i.kind == DIRECTION)
    )
    choices = [ends_of(term) for term in tagged]

    def strands(fields: Sequence[tuple[Index, ...]]) -> tuple[tuple[int, ...], ...]:
        return tuple(tuple(map(directions.index, field)) for field in fields)

    def line(upper: int, lower: int, tag: str) -> Line:
        first, *others = (_fields(ends[tag]) for ends in choices)
        always = {e for field in first for e in field if all(any(e in f for f in other) for other in others)}
        return Line(
            "line", (upper, lower), (), strands([tuple(e for e in field if e in always) for field in first])
        )

    top = max((leg.level for leg in legs), default=0)
    drawn = [number for number, leg in enumerate(legs) if leg.kind != "weight"]
    nodes = [Node("leg", legs[k].factors, legs[k].argument, top - legs[k].level) for k in drawn]
    home = {leg: node for node, group in enumerate(skeleton, len(drawn)) for leg in group.legs}
    lines = [Line("leg", (node, home[k]), (), strands(_leg_fields(legs[k]))) for node, k in enumerate(drawn)]
    for node, (group, tags) in enumerate(zip(skeleton, line_tags(skeleton)), len(drawn)):
        lines += [line(len(drawn) + blob, node, tag) for blob, tag in zip(group.ends, tags)]
        weights = [k for k in group.legs if legs[k].kind == "weight"]
        for k in weights:
            upper = home[legs[k].owner]
            lines.append(
                Line("line", (upper, node), (), ((),))
                if group.kind == "pair"
                else line(upper, node, weight_tag(k))
            )
        if group.kind == "blob":
            names = []
        elif weights:
            names = ["CW" if group.kind == "pair" else "x"]
        else:
            tensors = (
                entries_tensor(
                    entries_in(question, group, [ends[tag] for tag in tags]), group.kind == "limit"
                )
                for ends in choices
            )
            names = [f.name for term in tensors for f, _ in term.factors if f.name != "n"]
        factors = tuple((Tensor(name), 1) for name in dict.fromkeys(names))
        nodes.append(Node("blob" if group.kind == "blob" else "vertex", factors, 0, top - group.level))
    return Shape("network", tuple(nodes), tuple(lines), front)
