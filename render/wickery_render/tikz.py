"""The TikZ back end: a fragment for pdflatex, whose diagrams hang on named coordinates and styles."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import dist

from matplotlib.colors import to_hex

from wickery_render.blocks import Block, Part, Sheet
from wickery_render.geometry import curves, visible_parts
from wickery_render.scene import Box, Disc, Item, Label, Point, Stroke, between, shifted
from wickery_render.style import Pen, Style

ANCHORS = {"left": "base west", "centre": "base", "right": "base east"}
TEX_SIZES: dict[float, float] = {11: 10.95, 14: 14.4, 17: 17.28, 20: 20.74, 25: 24.88}  # LaTeX's true sizes
PREAMBLE = r"""% Needs \usepackage{tikz,amsmath,amssymb}. Lengths are in points.
% Move a \coordinate, and what is tied to it follows. To restyle from the paper:
% \tikzset{every wickery/.style={wickery blob/.append style={fill=red!20}}}
\begingroup\sbox0{$ $}% loads the math fonts
\tikzset{
  wickery/.style={x=1pt, y=1pt, baseline=-\the\fontdimen22\textfont2, % the math axis
    line cap=round, line join=round, every wickery/.try},
  wickery size/.style={inner sep=0pt, outer sep=0pt, font=\fontsize{#1}{#1}\selectfont},"""


def number(value: float) -> str:
    return f"{round(value, 2) + 0:g}"


def pair(point: Point, origin: Point = (0, 0)) -> str:
    return f"({number(point[0] - origin[0])},{number(point[1] - origin[1])})"


def colour(name: str) -> str:
    red, green, blue = bytes.fromhex(to_hex(name)[1:])
    return {"#000000": "black", "#ffffff": "white"}.get(
        to_hex(name), f"{{rgb,255:red,{red};green,{green};blue,{blue}}}"
    )


def pen_style(name: str, pen: Pen, for_text: bool) -> str:
    keys = (
        [f"text={colour(pen.colour)}"]
        if for_text
        else [f"draw={colour(pen.colour)}", f"line width={pen.width:g}pt"]
    )
    keys += [f"fill={colour(pen.fill)}"] if pen.fill and not for_text else []
    if pen.dash and not for_text:
        lengths = (f"{'off' if k % 2 else 'on'} {length:g}pt" for k, length in enumerate(pen.dash))
        keys.append("dash pattern=" + " ".join(lengths))
    return f"  wickery {name}/.style={{{', '.join(keys)}}},"


def tied(point: Point, weights: Mapping[str, float], places: Mapping[str, Point], prefix: str) -> str:
    """A point, as its distance from a named coordinate or from a weighted mean of two."""
    weights = {
        name: round(weight, 2) for name, weight in weights.items() if name in places and weight > 0.005
    }
    if not weights:
        return pair(point)
    total = sum(weights.values())
    x, y = (sum(weight * places[name][k] for name, weight in weights.items()) / total for k in (0, 1))
    if len(weights) == 1:
        target = prefix + next(iter(weights))
    else:
        target = "barycentric cs:" + ",".join(
            f"{prefix}{name}={weight:g}" for name, weight in weights.items()
        )
    shift = pair(point, (x, y))
    return f"({target})" if shift == "(0,0)" else f"([shift={{{shift}}}]{target})"


def route(stroke: Stroke, places: Mapping[str, Point], prefix: str, gap: float) -> str:
    first, last = stroke.ends

    def spot(point: Point) -> str:
        near, far = dist(point, stroke.points[0]), dist(point, stroke.points[-1])
        share = near / (near + far) if first != last and near + far else 0
        return tied(point, {last: share, first: 1 - share}, places, prefix)

    steps = []
    for points in visible_parts(stroke, gap):
        steps.append(spot(points[0]))
        for start, out, back, end in curves(points):
            along = (between(start, end, dist(start, p) / (dist(start, end) or 1)) for p in (out, back))
            straight = max(map(dist, (out, back), along)) < 0.01 < dist(start, end)
            how = "--" if straight else f".. controls +{pair(out, start)} and +{pair(back, end)} .."
            steps.append(f"{how} {spot(end)}")
    return (" " if len(steps) <= 2 else "\n      ").join(steps)


def command(item: Item, places: Mapping[str, Point], prefix: str, gap: float) -> str:
    if isinstance(item, Stroke):
        return rf"\path[wickery {item.pen}] {route(item, places, prefix, gap)};"
    at = tied(item.at, {item.anchor: 1}, places, prefix)
    if isinstance(item, Disc):
        return rf"\path[wickery {item.pen}] {at} circle[radius={number(item.radius)}];"
    if isinstance(item, Box):
        corner = (item.width / 2, item.height / 2)
        return rf"\path[wickery {item.pen}] {at} +{pair((0, 0), corner)} rectangle +{pair(corner)};"
    size = TEX_SIZES.get(item.size, item.size)
    keys = f"wickery {item.pen}, wickery size={size:g}, anchor={ANCHORS[item.align]}"
    return rf"\node[{keys}] at {at} {{$\displaystyle {item.latex}$}};"


def part_lines(part: Part, gap: float) -> Iterator[str]:
    if not part.name:
        for item in shifted(part.scene, part.x, part.y).items:
            yield "  " + command(item, {}, "", gap)
        return
    places, prefix = dict(part.scene.coordinates), f"{part.name}-"
    yield rf"  \begin{{scope}}[shift={{{pair((part.x, part.y))}}}] % diagram {part.name[1:]}"
    yield from (rf"    \coordinate ({prefix}{name}) at {pair(point)};" for name, point in places.items())
    yield from ("    " + command(item, places, prefix, gap) for item in part.scene.items)
    yield r"  \end{scope}"


def tikzpicture(block: Block, gap: float) -> str:
    left, bottom, right, top = block.box
    lines = [
        r"\begin{tikzpicture}[wickery]",
        rf"  \useasboundingbox {pair((left, bottom))} rectangle {pair((right, top))};",
    ]
    lines += [line for part in block.parts for line in part_lines(part, gap)]
    return "\n".join([*lines, r"\end{tikzpicture}%"])


def fragment(sheet: Sheet, style: Style, page_height: float, title: str = "") -> str:
    """One picture, for text or mathematics. If it would pass a page, a picture a row, for TeX to break."""
    whole = sheet.whole()
    if whole.box.height <= page_height:
        body = tikzpicture(whole, style.gap)
    else:
        rows = (
            row._replace(box=row.box._replace(left=whole.box.left, right=whole.box.right))
            for row in sheet.rows
        )
        between_rows = f"\\par\\nointerlineskip\\vskip {number(sheet.gap)}pt\n"
        body = (
            "\\par\n"
            + between_rows.join(f"\\noindent{tikzpicture(row, style.gap)}\n" for row in rows)
            + r"\par"
        ).replace(r"\nointerlineskip", r"\nobreak\nointerlineskip", 1)  # or a page could end with the title
    used = {item.pen: isinstance(item, Label) for part in whole.parts for item in part.scene.items}
    pens = [pen_style(name, pen, used[name]) for name, pen in style.pens.items() if name in used]
    comment = " ".join(title.encode("ascii", "backslashreplace").decode().split())[:500]
    return "\n".join([f"% Drawn by Wickery. {comment}".strip(), PREAMBLE, *pens, "}%", body, "\\endgroup%\n"])
