"""A contraction: the formula itself, with brackets above it that join the paired fields."""

from __future__ import annotations

from itertools import groupby

from wickery.algebra.term import SUMMED, Tensor, indices_of
from wickery.diagram import Shape
from wickery.notation.symbols import index_latex, range_latex
from wickery_render.glyphs import AXIS
from wickery_render.layout.arcs import Arc
from wickery_render.layout.indices import factors_latex, names_of, strands_of, symbol_of, tensor_of
from wickery_render.layout.sketch import Sketch
from wickery_render.layout.tracks import bracket, tracks
from wickery_render.typeset import measure


def draw_contraction(sketch: Sketch, shape: Shape) -> None:
    style, names = sketch.style, names_of(shape)
    size, x = style.font_size, 0.0

    def write(latex: str, space: float, name: str = "") -> None:
        nonlocal x
        sketch.text(sketch.pin(name, x) if name else x, latex, size, name)
        x += measure(latex, size).width + space * size

    summed = dict.fromkeys(i for node in shape.nodes for i in indices_of(node.factors) if i.kind == SUMMED)
    in_order = sorted(summed, key=lambda index: (index.name not in ("n", "N"), index.name != "n", index.name))
    for over, indices in groupby(in_order, lambda index: "" if index.name in ("n", "N") else index.name):
        listed = [index_latex(names[index], style.symbols) for index in indices]
        below = ",".join([listed[0], r"\ldots", listed[-1]] if len(listed) > 4 else listed)
        write(
            rf"\sum_{{{below}=1}}^{{{range_latex(over, style.symbols)}}}" if over else rf"\sum_{{{below}}}",
            0.2,
        )

    # Each foot stands over its field's letter. A function has a foot for each of its lines, side by side.
    feet: dict[tuple[int, int], complex] = {}
    height = 0.45 * size
    for number, node in enumerate(shape.nodes):
        if number and node.group != shape.nodes[number - 1].group:
            x += 0.3 * size
        latex, name = factors_latex(node.factors, names, style), f"f{number + 1}"
        write(latex, 0.17, name)
        if node.kind != "tensor":
            height = max(height, measure(latex, size).height)
        ends = [
            (k, side) for k, line in enumerate(shape.lines) for side in (0, 1) if line.ends[side] == number
        ]
        # Lines to the left come first, the nearest foremost, so that those of one function nest.
        others = {(k, side): shape.lines[k].ends[1 - side] for k, side in ends}
        ends.sort(key=lambda e: (others[e] > number, -others[e], e[0] if others[e] <= number else -e[0]))
        letter = measure(
            symbol_of(node._replace(factors=((Tensor(tensor_of(node).name), 1),)), style), size
        ).width
        step = min(style.spacing, (measure(latex, size).width - letter) / max(1, len(ends) - 1))
        feet |= {end: sketch.points[name] + 0.55 * letter + k * step for k, end in enumerate(ends)}

    base, rise = height - AXIS * size + style.clearance, 0.36 * size
    spans = [(feet[k, 0].real, feet[k, 1].real) for k in range(len(shape.lines))]
    for level, k in sorted(zip(tracks(spans), range(len(spans))), reverse=True):
        line, (start, end) = shape.lines[k], (feet[k, side] + 1j * base for side in (0, 1))
        top = sketch.pin(f"line{k + 1}", complex(sum(spans[k]) / 2, base + level * rise))
        ends_named = (f"f{line.ends[0] + 1}", f"f{line.ends[1] + 1}")
        sketch.wire(bracket(start, end, top.imag, 0), "bracket", *ends_named)
        fields = all(shape.nodes[end].kind == "field" for end in line.ends)
        if fields and any(a.place != b.place for a, b, _ in strands_of(shape, line)):
            for arm in (1 + 1j, 1 - 1j):  # a transposed pairing is marked with a cross
                for side in (1, -1):
                    sketch.wire((Arc(top, top + side * arm * 0.13 * size),), "bracket", *[f"line{k + 1}"] * 2)
