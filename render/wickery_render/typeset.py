"""Mathematics set by TeX's rules for display style, so that it takes the same room in every format.

mathtext finds the symbols. Its own placing is slow, and spaces scripts and operators unlike TeX, so the
symbols are put together here. The constants are Computer Modern's font parameters, in ems.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from wickery_render.atoms import BIG, LARGE_OPERATORS, SPACES, Atom, atoms, joined
from wickery_render.glyphs import AXIS, Setting, combined, named, rule, symbol
from wickery_render.scene import Bounds, Label, Point

DISPLAY, TEXT, SCRIPT, SCRIPT_SCRIPT = range(4)
# LaTeX's sizes for scripts and for their scripts.
SCRIPT_SIZES: dict[float, tuple[int, int]] = {
    6: (5, 5),
    7: (5, 5),
    8: (6, 5),
    9: (6, 5),
    11: (8, 6),
    12: (8, 6),
}
DELIMITERS = {
    "(": "parenleft",
    "[": "bracketleft",
    r"\{": "braceleft",
    r"\langle": "angbracketleft",
    ")": "parenright",
    "]": "bracketright",
    r"\}": "braceright",
    r"\rangle": "angbracketright",
}
SPELT_OUT = {r"\cdots": r"{\cdot}\,{\cdot}\,{\cdot}", r"\ldots": r".\,.\,.", r"\dots": r".\,.\,."}
TUCKED_COMMA = {"V": 3, "Y": 3, "F": 2, "P": 2, "U": 2, "W": 2, "T": 1}  # kerns after these letters, in mu
BIG_HEIGHTS = {"big": 1.2, "Big": 1.8, "bigg": 2.4}


class Extent(NamedTuple):
    """The advance, and how far the ink reaches above and below the baseline."""

    width: float
    height: float
    depth: float


def em(size: float, level: int) -> float:
    return size if level <= TEXT else SCRIPT_SIZES.get(size, (size * 7 / 10, size / 2))[level - SCRIPT]


@cache
def space(left: str, right: str, level: int) -> int:
    """Between two kinds of atom, in mu."""
    if (
        (left, right) == ("operator", "ordinary")
        or right == "operator"
        and left in ("ordinary", "operator", "close")
    ):
        return 3
    if level > TEXT or not left or left == "open":
        return 0
    if left == "punctuation":
        return 3
    if right in ("close", "punctuation") or left == right == "relation":
        return 0
    return (
        5
        if "relation" in (left, right)
        else 4
        if "binary" in (left, right)
        else 3 * ("inner" in (left, right))
    )


def fraction(top: str, bottom: str, size: float, level: int) -> Setting:
    above, below = (setting(part, size, min(level + 1, SCRIPT_SCRIPT)) for part in (top, bottom))
    unit = em(size, level)
    rise, drop, clear = (0.677, 0.686, 0.14) if level == DISPLAY else (0.394, 0.345, 0.06)
    rise = max(rise * unit, (AXIS + clear) * unit + above.depth)
    drop = max(drop * unit, (clear - AXIS) * unit + below.height)
    bar = max(above.width, below.width)
    width = bar + 2.4  # TeX leaves 1.2 points on each side, at every size
    parts = [(above, rise), (rule(bar, 0.04 * unit), AXIS * unit), (below, -drop)]
    return combined(width, [(part, (width - part.width) / 2, y) for part, y in parts])


def nucleus(atom: Atom, size: float, level: int) -> Setting:
    head, arguments, unit = atom.head, atom.arguments, em(size, level)
    if head == "{":
        return setting(arguments[0], size, level)
    if head in SPELT_OUT:
        return setting(SPELT_OUT[head], size, level)
    if atom.kind == "operator" and head not in LARGE_OPERATORS:  # mathtext would add a space of its own
        return symbol(rf"\mathrm{{{''.join(arguments) or head[1:]}}}", unit)
    if head == r"\mathbb":  # and slant these
        return symbol(rf"\mathrm{{\mathbb{{{arguments[0]}}}}}", unit)
    if head in SPACES:
        return Setting(SPACES[head] * unit / 18, 0, 0)
    if head in (r"\frac", r"\tfrac", r"\dfrac"):
        return fraction(arguments[0], arguments[1], size, {"f": level, "t": TEXT, "d": DISPLAY}[head[1]])
    if head in LARGE_OPERATORS:
        return named("cmex10", LARGE_OPERATORS[head] + ("display" if level == DISPLAY else "text"), unit)
    if big := BIG.fullmatch(head):
        head, arguments = arguments[0], ()
        if head in DELIMITERS:
            return named("cmex10", DELIMITERS[head] + big[1], unit)
    if head in (r"\langle", r"\rangle", r"\{", r"\}"):  # mathtext takes these a size too large
        return named("cmsy10", DELIMITERS[head], unit)
    return symbol(head + "".join(f"{{{argument}}}" for argument in arguments), unit)


def with_limits(base: Setting, below: Setting, above: Setting, unit: float) -> Setting:
    width = max(base.width, below.width, above.width)
    parts = [(base, 0.0)]
    if above.glyphs:
        parts.append((above, base.height + max(0.111 * unit + above.depth, 0.2 * unit)))
    if below.glyphs:
        parts.append((below, -base.depth - 0.1 * unit - max(0.167 * unit + below.height, 0.6 * unit)))
    return combined(width, [(part, (width - part.width) / 2, y) for part, y in parts])


@lru_cache(maxsize=20_000)
def set_atom(atom: Atom, size: float, level: int) -> Setting:
    base = nucleus(atom, size, level)
    if not atom.below and not atom.above:
        return base
    smaller = SCRIPT if level <= TEXT else SCRIPT_SCRIPT
    below, above = setting(atom.below, size, smaller), setting(atom.above, size, smaller)
    unit, small = em(size, level), em(size, smaller)
    if atom.head in LARGE_OPERATORS and level == DISPLAY and r"\nolimits" not in atom.source:
        return with_limits(base, below, above, unit)
    # The scripts of a box, unlike a letter's, follow its top and bottom.
    boxed = len(base.glyphs) > 1 or base.height > 0.8 * unit
    rise = max(boxed * (base.height - 0.386 * small), (0.413 if level == DISPLAY else 0.363) * unit)
    rise = max(rise, above.depth + 0.108 * unit)
    drop = max(boxed * (base.depth + 0.05 * small), 0.247 * unit if atom.above else 0.15 * unit)
    if not atom.above:
        drop = max(drop, below.height - 0.345 * unit)
    elif atom.below and (lack := 0.16 * unit - (rise - above.depth) - (drop - below.height)) > 0:
        lift = max(0, 0.345 * unit - (rise - above.depth))
        rise, drop = rise + lift, drop + lack - lift
    parts = [(base, 0.0, 0.0)]
    parts += [(below, base.width - base.slant, -drop)] if atom.below else []
    parts += [(above, base.width, rise)] if atom.above else []
    return combined(max(x + part.width for part, x, _ in parts[1:]) + 0.5, parts)


def advances(row: Sequence[Atom], size: float, level: int = DISPLAY) -> Iterator[tuple[Setting, float]]:
    """Each atom, set, and where it starts."""
    x, last, before, mu = 0.0, "", "", em(size, level) / 18
    for atom in row:
        if atom.kind != "space":
            x, last = x + space(last, atom.kind, level) * mu, atom.kind
        if atom.source in (",", "{,}"):
            x -= TUCKED_COMMA.get(before, 0) * mu
        part, before = set_atom(atom, size, level), atom.source
        yield part, x
        x += part.width


def with_fixed_brackets(latex: str, size: float) -> str:
    r"""With \left and \right replaced by brackets of a fixed size, between which a line may be broken."""
    if r"\left" not in latex:
        return latex
    row, opened = list(atoms(latex)), []
    for end, atom in enumerate(row):
        if atom.head == r"\left":
            opened.append(end)
        elif atom.head == r"\right" and opened:
            start = opened.pop()
            inside = [part for part, _ in advances(row[start + 1 : end], size)]
            reach = max((max(p.height / size - AXIS, p.depth / size + AXIS) for p in inside), default=0)
            fit = next((name for name, tall in BIG_HEIGHTS.items() if tall >= 1.7 * reach), "bigg")
            for place, side in ((start, "l"), (end, "r")):
                rest = row[place].source.removeprefix(row[place].head).lstrip()
                head = f"\\{fit}{side}" if reach > 0.6 else ""
                (row[place],) = atoms("{}" + rest[1:] if rest[0] == "." else head + rest)
    return joined(row)


def set_row(latex: str, size: float, level: int = DISPLAY) -> Iterator[tuple[Setting, float]]:
    return advances(atoms(with_fixed_brackets(latex, size)), size, level)


@lru_cache(maxsize=4_000)
def setting(latex: str, size: float, level: int = DISPLAY) -> Setting:
    parts = [(part, x, 0.0) for part, x in set_row(latex, size, level)]
    if len(parts) == 1:
        return parts[0][0]
    return combined(parts[-1][1] + parts[-1][0].width if parts else 0, parts)


@lru_cache(maxsize=20_000)
def measure(latex: str, size: float) -> Extent:
    """Without gathering the glyphs, which a long line has many of."""
    width = height = depth = 0.0
    for part, x in set_row(latex, size):
        width, height, depth = x + part.width, max(height, part.height), max(depth, part.depth)
    return Extent(width, height, depth)


def label_bounds(label: Label) -> Bounds:
    width, height, depth = measure(label.latex, label.size)
    left = label.at[0] - width * {"left": 0, "centre": 0.5, "right": 1}[label.align]
    return Bounds(left, label.at[1] - depth, left + width, label.at[1] + height)


def centred(at: Point, latex: str, size: float, pen: str = "label", anchor: str = "") -> Label:
    """A label whose ink is centred on a point."""
    _, height, depth = measure(latex, size)
    return Label((at[0], at[1] - (height - depth) / 2), latex, size, pen, anchor)
