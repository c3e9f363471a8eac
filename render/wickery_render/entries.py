"""What a figure shows of a sum: the chosen diagrams, each with its picture, its factor and its algebra."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from wickery.algebra.latex import latex, sum_signs
from wickery.algebra.presentation import written
from wickery.algebra.term import Term, tensors_of
from wickery.diagram import Diagram
from wickery.errors import WickeryError, nearest
from wickery.progress import report
from wickery_render.blocks import Block, block_of
from wickery_render.layout import picture, view_for
from wickery_render.layout.covariances import with_several_terms
from wickery_render.layout.indices import factors_latex, names_of
from wickery_render.options import MOST_DIAGRAMS, Options, too_many
from wickery_render.scene import Box, Disc, Item, Scene, Stroke, polyline
from wickery_render.style import Style
from wickery_render.typeset import centred, measure

if TYPE_CHECKING:
    from wickery.expansion import Expansion

NAME = re.compile(r"[A-Za-z]\w*")


class Entry(NamedTuple):
    number: int
    diagram: Diagram
    picture: Block


class Sum(NamedTuple):
    entries: tuple[Entry, ...]
    question: str = ""  # in the notation
    left_side: str = ""  # the same in LaTeX
    remainder: str = ""
    complete: bool = True  # whether every diagram is among the entries
    notes: tuple[str, ...] = ()
    caption: str = ""  # in LaTeX, under a table


def with_names(scene: Scene, style: Style) -> Scene:
    """Its coordinates marked and named, for an author who wants to move one."""
    size = round(0.75 * style.label_size)
    marks: list[Item] = []
    for name, (x, y) in scene.coordinates:
        word, at = rf"\text{{{name}}}", (x, y - 1.3 * size)
        tag = Box(at, measure(word, size).width + 2, 1.2 * size, "tag")
        marks += [Stroke(polyline([(x, y), at]), "mark"), Disc((x, y), 0.8, "mark"), tag]
        marks.append(centred(at, word, size, "name"))
    return scene._replace(items=(*scene.items, *marks))


def entries_of(numbered: Sequence[tuple[int, Diagram]], options: Options) -> tuple[Entry, ...]:
    shapes = [diagram.shape for _, diagram in numbered]
    named = with_several_terms(shapes)
    view = options.view or view_for(shapes, named)
    entries = []
    for done, (number, diagram) in enumerate(numbered):
        moves = {name: shift for (of, name), shift in options.moves.items() if of in (None, number)}
        scene = picture(diagram.shape, options.style, view, moves, named)
        scene = with_names(scene, options.style) if options.names else scene
        entries.append(Entry(number, diagram, block_of(scene, f"d{number}")))
        report("Laying out", done, len(numbered))
    for of, name in options.moves:
        check_move(of, name, entries)
    return tuple(entries)


def check_move(number: int | None, name: str, entries: Sequence[Entry]) -> None:
    scenes = [entry.picture.parts[0].scene for entry in entries if number in (None, entry.number)]
    if number and not scenes:
        raise WickeryError(f"Cannot move {name} of diagram {number}, which is not drawn.")
    known = sorted({found for scene in scenes for found, _ in scene.coordinates})
    if name not in known:
        raise WickeryError(
            f"{f'Diagram {number}' if number else 'The figure'} has no {name} to move.",
            fix=f"It has {', '.join(known) or 'no vertices'}. --names marks them in the picture.",
        )


def check_symbols(wanted: Sequence[str], question: str, diagrams: Iterable[Diagram]) -> None:
    """A symbol for a name that is nowhere would change nothing, so it is taken for a slip."""
    known = set(NAME.findall(question))
    for diagram in diagrams if wanted else ():
        known.update(NAME.findall(diagram.algebra))
        known.update(tensor.name for node in diagram.shape.nodes for tensor in tensors_of(node.factors))
        if known.issuperset(wanted):
            return
    for name in wanted:
        if name not in known:
            raise WickeryError(f"Nothing in this figure is called {name}.", fix=nearest(name, sorted(known)))


def sum_of(subject: Expansion | Diagram, options: Options) -> Sum:
    """Takes no more of a stream of diagrams than the figure needs."""
    needed = max(options.select) if options.select else MOST_DIAGRAMS
    wanted = set(options.select or range(1, needed + 1))
    found, count = {}, 0
    for count, diagram in enumerate(
        islice([subject] if isinstance(subject, Diagram) else subject, needed + 1), 1
    ):
        if count in wanted:
            found[count] = diagram
    if not options.select and count > needed:
        raise too_many("this sum")
    if options.select and count < needed:
        raise WickeryError(
            f"Cannot select diagram {needed}: there {'is' if count == 1 else 'are'} only {count}."
        )
    check_symbols(options.symbols, "" if isinstance(subject, Diagram) else subject.question, found.values())
    entries = entries_of([(number, found[number]) for number in options.select or found], options)
    if isinstance(subject, Diagram):
        return Sum(entries)
    return Sum(
        entries,
        subject.question,
        subject.question_latex(options.style.symbols),
        subject.remainder,
        len(found) == count,
        subject.notes,
    )


def factor_latex(diagram: Diagram, style: Style) -> str:
    """What multiplies the picture. A summed index that the two share has the picture's name for it."""
    assert diagram.shape.front
    coefficient, outside, sums, inside, names = written(diagram.shape.front)
    plain = latex((Term(coefficient, outside),), symbols=style.symbols)
    if not inside:
        return plain
    names = {**names, **names_of(diagram.shape)}
    summed = [*sum_signs(sums, names, style.symbols), factors_latex(inside, names, style)]
    return (
        r"\,".join([plain, *summed]) if outside or abs(coefficient) != 1 else plain[:-1] + r"\,".join(summed)
    )


def perms_latex(diagram: Diagram) -> str:
    others = diagram.perms - 1
    return rf"+ {others}\ \mathrm{{perm{'s' * (others > 1)}}}." if others else ""


def algebra_latex(diagram: Diagram, style: Style) -> str:
    """The diagram's whole value."""
    value = latex(diagram.terms, symbols=style.symbols)
    if diagram.perms == 1:
        return value
    return (rf"\left[{value}\right]" if len(diagram.terms) > 1 else value) + " " + perms_latex(diagram)


def added(terms: Sequence[str]) -> str:
    return (
        " ".join(term if not k or term.startswith("-") else f"+ {term}" for k, term in enumerate(terms))
        or "0"
    )


def tail(shown: Sum) -> list[str]:
    """What an equation needs after its diagrams, to be true."""
    return [r"\cdots"] * (not shown.complete) + [shown.remainder] * bool(shown.remainder)


def right_side(shown: Sum, style: Style) -> str:
    values = [algebra_latex(entry.diagram, style) for entry in shown.entries]
    return added((values or ["0"]) + tail(shown))
