"""A covariance with several terms has a kind of line for each. Unless they are named, those look alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from functools import lru_cache

from wickery.algebra.term import LONE, Monomial, tensors_of
from wickery.diagram import Line, Shape
from wickery.notation.symbols import symbol_latex
from wickery_render.layout.indices import tensor_of
from wickery_render.style import Style

Covariances = Collection[Hashable]


def _covariance(shape: Shape, line: Line) -> Hashable:
    """Known by the fields at its ends. Inside a blob a field has no neuron, and its line may lack a delta."""
    fields = (tensor_of(shape.nodes[end]) for end in line.ends)
    return frozenset((f.name, f.layer, len(f.indices), LONE in f.indices) for f in fields)


@lru_cache(maxsize=4096)
def _name(factors: Monomial) -> tuple[tuple[str, str], ...]:
    """The names and layers of a term's tensors. A term that has none is the constant one."""
    listed = tensors_of(tuple((factor, 1) for factor, power in factors for _ in range(abs(power))))
    return tuple(sorted((tensor.name, tensor.layer) for tensor in listed if tensor.indices))


def with_several_terms(shapes: Iterable[Shape]) -> Covariances:
    names = defaultdict(set)
    for shape in shapes:
        for line in shape.lines if shape.family == "gaussian" else ():
            names[_covariance(shape, line)].add(_name(line.factors))
    return {covariance for covariance, found in names.items() if len(found) > 1}


def line_names(shape: Shape, named: Covariances, style: Style) -> dict[int, str]:
    """In LaTeX, by the line's number."""
    return {
        number: r"\,".join(
            symbol_latex(name, layer=layer, symbols=style.symbols) for name, layer in _name(line.factors)
        )
        or r"\mathrm{const}"
        for number, line in enumerate(shape.lines if named else ())
        if _covariance(shape, line) in named
    }
