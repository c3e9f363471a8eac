"""Scenes set side by side and one above another. A block keeps them apart, so moving it is cheap."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wickery_render.breaking import INDENT, wrap
from wickery_render.geometry import bounds
from wickery_render.glyphs import AXIS
from wickery_render.scene import Bounds, Label, Scene, Stroke, polyline, union
from wickery_render.typeset import measure


class Part(NamedTuple):
    scene: Scene
    x: float
    y: float
    name: str = ""  # of a diagram: "d3"


class Block(NamedTuple):
    parts: tuple[Part, ...]
    box: Bounds

    def moved(self, dx: float, dy: float) -> Block:
        left, bottom, right, top = self.box
        parts = tuple([Part(scene, x + dx, y + dy, name) for scene, x, y, name in self.parts])
        return Block(parts, Bounds(left + dx, bottom + dy, right + dx, top + dy))

    def at(self, left: float) -> Block:
        return self.moved(left - self.box.left, 0)

    def on_axis(self) -> Block:
        return self.moved(0, -(self.box.top + self.box.bottom) / 2)


def block_of(scene: Scene, name: str = "") -> Block:
    return Block((Part(scene, 0, 0, name),), bounds(scene))


def formula(latex: str, size: float) -> Block:
    """One line of mathematics, at least as tall as a letter, so that plain lines are evenly spaced."""
    width, height, depth = measure(latex, size)
    label = Label((0, -AXIS * size), latex, size, align="left")
    box = Bounds(0, -max(depth, 0.2 * size) - AXIS * size, width, max(height, 0.7 * size) - AXIS * size)
    return Block((Part(Scene((label,)), 0, 0),), box)


def horizontal_rule(width: float, pen: str) -> Block:
    return block_of(Scene((Stroke(polyline([(0, 0), (width, 0)]), pen),)))


def together(blocks: Iterable[Block]) -> Block:
    listed = list(blocks)
    return Block(
        tuple(part for block in listed for part in block.parts), union(block.box for block in listed)
    )


def beside(blocks: Sequence[Block], gap: float) -> Block:
    placed, x = [], 0.0
    for block in blocks:
        placed.append(block.at(x))
        x += block.box.width + gap
    return together(placed)


def above(blocks: Sequence[Block], gap: float) -> Block:
    """The first block stays where it is."""
    placed = list(blocks[:1])
    for block in blocks[1:]:
        placed.append(block.moved(0, placed[-1].box.bottom - gap - block.box.top))
    return together(placed)


def lines_of(latex: str, width: float, size: float) -> list[Block]:
    first, *rest = (formula(line, size) for line in wrap(latex, width, size))
    return [first, *(line.at(INDENT) for line in rest)]


def paragraph(latex: str, width: float, size: float) -> Block:
    lines = lines_of(latex, width, size)
    return above(lines, 0.35 * size).on_axis() if len(lines) > 1 else lines[0]


class Sheet(NamedTuple):
    """A whole figure, as rows between which a page may end."""

    rows: tuple[Block, ...]
    gap: float
    running_head: tuple[Block, ...] = ()  # what each page after the first starts with

    def whole(self) -> Block:
        return above(self.rows, self.gap).on_axis() if len(self.rows) > 1 else self.rows[0]

    def pages(self, height: float) -> list[Block]:
        pages: list[list[Block]] = [[self.rows[0]]]
        used = self.rows[0].box.height
        for row in self.rows[1:]:
            used += self.gap + row.box.height
            if used > height:
                pages.append(list(self.running_head))
                used = sum(head.box.height + self.gap for head in self.running_head) + row.box.height
            pages[-1].append(row)
        return [Sheet(tuple(page), self.gap).whole() for page in pages]
