"""What an editor would mark in a scene, found from its ink alone, with none of the layout's geometry."""

from itertools import combinations

import networkx as nx
import numpy as np

from wickery_render.geometry import bounds
from wickery_render.scene import Box, Disc, Label, Stroke
from wickery_render.typeset import label_bounds

STEP = 0.7  # between the points at which a line is sampled
TOUCHING = 0.8  # two centre lines as near as this leave no white between them


def sampled(stroke):
    controls = np.array(stroke.points) @ [1, 1j]
    pieces = [controls[:1]]
    for k in range(0, len(controls) - 1, 3):
        a, b, c, d = curve = controls[k : k + 4]
        count = int(np.abs(np.diff(curve)).sum() / STEP) + 1
        t = np.arange(1, count + 1) / count
        pieces.append((1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t * t * (1 - t) * c + t**3 * d)
    return np.concatenate(pieces)


def from_rectangle(points, left, bottom, right, top):
    """The distance from it, which is negative inside."""
    x = np.maximum(left - points.real, points.real - right)
    y = np.maximum(bottom - points.imag, points.imag - top)
    return np.hypot(np.maximum(x, 0), np.maximum(y, 0)) + np.minimum(np.maximum(x, y), 0)


def from_node(points, node):
    x, y = node.at
    if isinstance(node, Disc):
        return np.abs(points - complex(x, y)) - node.radius
    return from_rectangle(
        points, x - node.width / 2, y - node.height / 2, x + node.width / 2, y + node.height / 2
    )


def rectangle(left, bottom, right, top):
    corners = [complex(left, bottom), complex(right, bottom), complex(right, top), complex(left, top)]
    return np.concatenate([np.linspace(a, b, 12) for a, b in zip(corners, corners[1:] + corners[:1])])


def outline(node):
    x, y = node.at
    if isinstance(node, Disc):
        return complex(x, y) + node.radius * np.exp(2j * np.pi * np.arange(32) / 32)
    return rectangle(x - node.width / 2, y - node.height / 2, x + node.width / 2, y + node.height / 2)


def of_kind(scene, kind):
    return [item for item in scene.items if isinstance(item, kind)]


def label_faults(labels, nodes, lines):
    boxes = [label_bounds(label) for label in labels]
    for label, box in zip(labels, boxes):
        edge = rectangle(*box)
        home = [n for n in nodes if n.anchor == label.anchor and from_node(edge, n).max() < 0]
        if any(
            from_node(edge, n).min() < 0.5 or from_rectangle(outline(n), *box).min() < 0
            for n in nodes
            if n not in home
        ):
            yield f"the label {label.latex} touches a node"
        if not home and any(from_rectangle(points, *box).min() < TOUCHING for points in lines):
            yield f"the label {label.latex} touches a line"
    for (first, a), (second, b) in combinations(zip(labels, boxes), 2):
        if max(a.left - b.right, b.left - a.right, a.bottom - b.top, b.bottom - a.top) < 0.5:
            yield f"the labels {first.latex} and {second.latex} touch"


def node_faults(nodes, strokes, lines):
    for first, second in combinations(nodes, 2):
        if min(from_node(outline(first), second).min(), from_node(outline(second), first).min()) < 1.5:
            yield f"the nodes {first.anchor} and {second.anchor} touch"
    for node in nodes:
        for stroke, points in zip(strokes, lines):
            if not node.anchor and np.abs(points - complex(*node.at)).min() < STEP:
                continue  # a junction on this line
            # A line may touch a node only along the stretches with which it starts and ends.
            clear = np.flatnonzero(from_node(points, node) > TOUCHING)
            if len(clear) and clear[-1] - clear[0] >= len(clear):
                yield f"the line {stroke.ends} runs through {node.anchor}"
            elif len(clear) < len(points) and node.anchor not in stroke.ends:
                yield f"the line {stroke.ends} ends on {node.anchor}"


def line_faults(nodes, strokes, lines):
    """Lines may be near each other only at a node, where one of them ends, and where one has a gap."""
    frames = [(p.real.min() - 1, p.imag.min() - 1, p.real.max() + 1, p.imag.max() + 1) for p in lines]
    for j, k in combinations(range(len(lines)), 2):
        a, b = lines[j][from_rectangle(lines[j], *frames[k]) < 0], lines[k]
        near = a[np.abs(a[:, None] - b).min(axis=1) < TOUCHING] if len(a) else a
        if not len(near):
            continue
        for node in nodes:
            near = near[from_node(near, node) > (4.5 if isinstance(node, Disc) and node.radius < 3 else 1.5)]
        for end in (lines[j][0], lines[j][-1], lines[k][0], lines[k][-1]):
            near = near[np.abs(near - end) > 2.5]
        for gap in strokes[j].gaps + strokes[k].gaps:
            near = near[np.abs(near - complex(*gap)) > 3]
        if len(near):
            yield f"the lines {strokes[j].ends} and {strokes[k].ends} touch, or cross without a gap"


def faults(scene):
    strokes, nodes, labels = of_kind(scene, Stroke), of_kind(scene, Disc | Box), of_kind(scene, Label)
    lines = [sampled(stroke) for stroke in strokes]
    found = [*label_faults(labels, nodes, lines), *node_faults(nodes, strokes, lines)]
    found += line_faults(nodes, strokes, lines)
    ink = np.concatenate(
        [*lines, *map(outline, nodes), *(rectangle(*label_bounds(label)) for label in labels)]
    )
    if not from_rectangle(ink, *bounds(scene)).max() < 0.01:
        found.append("ink lies outside the bounds")
    return found


def crossings(scene):
    return sum(len(stroke.gaps) for stroke in of_kind(scene, Stroke))


def is_planar(scene, legs_in_order):
    """Whether the graph that is drawn could be drawn with its legs on the rim and no crossing."""
    graph = nx.Graph(stroke.ends for stroke in of_kind(scene, Stroke))
    legs = [name for name, _ in scene.coordinates if name.startswith("leg")]
    graph.add_edges_from((leg, "outside") for leg in legs)
    if legs_in_order:
        nx.add_cycle(graph, legs)
    return nx.is_planar(graph)
