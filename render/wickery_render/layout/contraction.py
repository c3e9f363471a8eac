"""A contraction: the formula itself, with brackets above it that join the paired fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby

from wickery.algebra.presentation import Names
from wickery.algebra.term import SUMMED
from wickery.diagram import Shape
from wickery.notation.symbols import index_latex, range_latex, symbol_latex
from wickery_render.glyphs import AXIS
from wickery_render.layout.arcs import Arc
from wickery_render.layout.chains import pieces_of, transposed
from wickery_render.layout.indices import factors_latex, has_matrices, names_of, tensor_of
from wickery_render.layout.labels import beside
from wickery_render.layout.sketch import Sketch
from wickery_render.layout.tracks import bracket, tracks
from wickery_render.style import Style
from wickery_render.typeset import measure


def draw_contraction(sketch: Sketch, shape: Shape, terms: Mapping[int, str]) -> None:
    style, names = sketch.style, names_of(shape)
    size, x = style.font_size, 0.0
    for latex in _sums(names, style):
        sketch.text(x, latex, size)
        x += measure(latex, size).width + 0.2 * size

    # Each foot stands over its field's letter. A function has a foot for each of its lines, side by side.
    feet: dict[tuple[int, int], complex] = {}
    height = 0.45 * size
    for number, node in enumerate(shape.nodes):
        x += 0.3 * size * (number > 0 and node.group != shape.nodes[number - 1].group)
        latex, name = factors_latex(node.factors, names, style), f"f{number + 1}"
        at, extent = sketch.pin(name, x), measure(latex, size)
        sketch.text(at, latex, size, name)
        x += extent.width + 0.17 * size
        height = max(height, extent.height)
        if ends := _ends_at(shape, number):
            letter = measure(symbol_latex(tensor_of(node).name, symbols=style.symbols), size).width
            step = min(style.spacing, (extent.width - letter) / len(ends))
            feet |= {end: at + 0.55 * letter + k * step for k, end in enumerate(ends)}

    base, rise = height - AXIS * size + style.clearance, 0.36 * size
    headroom = (style.label_size + style.clearance) * bool(terms)  # for a name above each bracket
    spans = [(feet[k, 0].real, feet[k, 1].real) for k in range(len(shape.lines))]
    crossed = {k for piece in pieces_of(shape) for k in transposed(*piece)} if has_matrices(shape) else ()
    # The higher bracket passes over, so that a gap falls in a long level line and not in a short upright.
    for level, k in sorted(zip(tracks(spans), range(len(spans))), reverse=True):
        name, (start, end) = f"line{k + 1}", (feet[k, side] + 1j * base for side in (0, 1))
        top = sketch.pin(name, complex(sum(spans[k]) / 2, base + level * (rise + headroom) - headroom))
        sketch.wire(bracket(start, end, top.imag, 0), "bracket", *(f"f{v + 1}" for v in shape.lines[k].ends))
        ridge = Arc(complex(start.real, top.imag), complex(end.real, top.imag))
        sketch.note(terms.get(k, ""), beside([(ridge,)]), name)
        for arm in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j) if k in crossed else ():
            sketch.wire((Arc(top, top + 0.13 * size * arm),), "bracket", name, name)


def _sums(names: Names, style: Style) -> Iterator[str]:
    """One sign for the neurons and samples, and one for each other range."""
    ranges = {
        index: "" if index.name in ("n", "N") else index.name for index in names if index.kind == SUMMED
    }
    in_order = sorted(ranges, key=lambda index: (ranges[index], index.name != "n"))
    for over, indices in groupby(in_order, ranges.__getitem__):
        listed = [index_latex(names[index], style.symbols) for index in indices]
        numbered = len(listed) > 4 and len({name[0] for name in listed}) == 1
        below = ",".join([listed[0], r"\ldots", listed[-1]] if numbered else listed)
        yield rf"\sum_{{{below}=1}}^{{{range_latex(over, style.symbols)}}}" if over else rf"\sum_{{{below}}}"


def _ends_at(shape: Shape, node: int) -> list[tuple[int, int]]:
    """Lines and their sides, in the order in which they nest: those to the left first, the nearest foremost."""
    others = {
        (k, side): line.ends[1 - side]
        for k, line in enumerate(shape.lines)
        for side in (0, 1)
        if line.ends[side] == node
    }
    return sorted(
        others,
        key=lambda end: (others[end] > node, -others[end], end[0] * (1 if others[end] <= node else -1)),
    )
