"""Every connected graph of blobs and vertices through a given order, each once.

A graph grows from the top layer down. The first loose end, a leg or a line from a blob above, is put into a
blob with any of the others of its layer, and that blob is given its own lines. Below the floor, loose ends go
into vertices instead. A partial graph is dropped if it is isomorphic to one that was seen, or if finishing it
must exceed the order.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from wickery.algebra.term import FIXED, SUMMED, Index, Tensor, indices_of, n_power
from wickery.network.legs import LIMIT, SHIFT, Leg, Question
from wickery.network.symmetry import Group, Skeleton, Symmetry, labelled


class End(NamedTuple):
    """A loose end: a leg, or else a line from a blob."""

    level: int
    argument: int
    leg: int = -1
    blob: int = -1


class _Partial(NamedTuple):
    skeleton: Skeleton
    loose: tuple[End, ...]  # highest first
    order: int  # of its blobs and vertices
    pieces: tuple[int, ...]  # for each argument, the least that it is connected to
    ties: frozenset[frozenset[Index]]  # the classes of neurons that are equal


class Search(NamedTuple):
    skeletons: list[tuple[Skeleton, int]]  # each with the order at which it starts
    exhaustive: bool  # whether a higher order could add nothing


def _degree(leg: Leg) -> int | None:
    """Of a leg that is a polynomial in Gaussian fields."""
    smooth = leg.kind != "neuron" or any(isinstance(f, Tensor) and f.derivative for f, _ in leg.factors)
    return None if smooth else sum(power for _, power in leg.factors)


def is_endless(question: Question) -> bool:
    """Whether some blob takes any number of lines, so that every order has graphs."""
    return any(
        _degree(leg) is None and leg.level >= question.floor and not question.rests_on_inputs(leg.level)
        for leg in question.legs
    )


def _start(question: Question) -> _Partial:
    legs = question.legs
    # Polynomials come first, since they are what makes a diagram vanish.
    ends = sorted(range(len(legs)), key=lambda number: (-legs[number].level, _degree(legs[number]) is None))
    return _Partial(
        (),
        tuple(End(legs[number].level, legs[number].argument, number) for number in ends),
        -n_power(question.constants),
        tuple(range(len(question.averages))),
        frozenset(frozenset([leg.neuron]) for leg in legs if leg.neuron),
    )


def _least_order(question: Question, partial: _Partial) -> int:
    """No way to finish the graph starts earlier. For a finished one, this is its order."""
    legs = [question.legs[end.leg] for end in partial.loose if end.leg >= 0]
    # A line's end is an entry less its limit. Two cost an order at least, and so does each joining of pieces,
    # unless it is named neurons that meet.
    entries = len(partial.loose) - sum(question.names[leg.argument] != SHIFT for leg in legs)
    joins = len(set(partial.pieces)) - len(set(question.averages))
    named = sum(leg.neuron is not None for leg in legs)
    weights = sum(leg.kind == "weight" and not question.rests_on_inputs(leg.level + 1) for leg in legs)
    entries += named == 1 and _waits_alone(question, partial)
    to_come = max((entries + 1) // 2, joins - max(named - 1, 0)) + (weights + 1) // 2
    return partial.order + to_come - _free_sums(question, partial.ties)


def _waits_alone(question: Question, partial: _Partial) -> bool:
    """Whether the last named neuron is all that is loose of a piece. Joining it then costs as one more end."""
    (argument,) = (end.argument for end in partial.loose if end.leg >= 0 and question.legs[end.leg].neuron)
    average, piece = question.averages[argument], partial.pieces[argument]
    others = [
        partial.pieces[end.argument] for end in partial.loose if question.averages[end.argument] == average
    ]
    return others.count(piece) == 1 < len(others)


def _free_sums(question: Question, ties: frozenset[frozenset[Index]]) -> int:
    """Each neuron that is summed over a hidden layer, and tied to nothing else, gives n."""
    held = set(indices_of(question.constants.factors)) if ties else ()
    return sum(
        all(
            i.kind == SUMMED and i.name.partition("@")[0] == "n" and i.name != "n@0" and i not in held
            for i in tie
        )
        for tie in ties
    )


def _companies(
    loose: Sequence[End], symmetry: Symmetry, most: int, legs: Sequence[Leg]
) -> Iterator[list[End]]:
    """The first end with each choice of the others, up to ends that are interchangeable, and `most` entries."""
    twins: dict[tuple[int, int], list[End]] = {}
    for end in loose[1:]:
        alike = end.leg if end.leg < 0 or symmetry.edges else symmetry.colours[end.leg]
        twins.setdefault((alike, end.blob), []).append(end)

    def choices(classes: list[list[End]], most: int) -> Iterator[list[End]]:
        if not classes:
            yield []
            return
        first, *rest = classes
        entry = first[0].leg < 0 or legs[first[0].leg].kind == "entry"
        for count in range(1 + (min(len(first), most) if entry else len(first))):
            yield from (first[:count] + others for others in choices(rest, most - count * entry))

    return ([loose[0], *others] for others in choices(list(twins.values()), most))


def _has_preactivation(question: Question, skeleton: Skeleton, leg: int) -> bool:
    """Whether this leg's blob has anything but a weight for a weight's line to take."""
    blob = next(group for group in skeleton if leg in group.legs)
    legs = [question.legs[member] for member in blob.legs]
    return bool(blob.ends) or any(
        member.kind != "neuron" or factor.name not in ("W", "b")
        for member in legs
        for factor, _ in member.factors
    )


def _groups(
    question: Question, partial: _Partial, members: list[End], spare: int
) -> Iterator[tuple[Group, int]]:
    """What the members can form, each with its order. Two lines cost at least one of the `spare` orders."""
    height = members[0].level
    legs = [question.legs[end.leg] for end in members if end.leg >= 0]
    blank = Group(
        "", height, tuple(e.leg for e in members if e.leg >= 0), tuple(e.blob for e in members if e.leg < 0)
    )
    named = sum(leg.neuron is not None for leg in legs)
    entries = len(members) - named
    weights = [leg.owner for leg in legs if leg.kind == "weight"]
    name = question.names[members[0].argument]
    subtracted = len(members) == 1 and (not legs or name == SHIFT)  # a lone entry less its limit
    fixed_below = question.rests_on_inputs(max(height + 1, question.floor))
    order = entries - (not named) + len(weights) * (not fixed_below)

    if len(weights) == len(members) == 2 and any({*weights} <= {*blob.legs} for blob in partial.skeleton):
        yield blank._replace(kind="pair"), int(not fixed_below)
    if not all(_has_preactivation(question, partial.skeleton, owner) for owner in weights):
        return
    if height >= question.floor:
        degrees = [*map(_degree, legs), *[None] * len(blank.ends)]
        most = 0 if name == LIMIT or question.rests_on_inputs(height) else 2 * spare + 1
        if None not in degrees:
            # Gaussian fields pair up. The pairs must link the legs, and each line takes one pair.
            pairs, odd = divmod(sum(filter(None, degrees)), 2)
            fields = sum(power for leg in legs for factor, power in leg.factors if factor.name == "z")
            most = -1 if odd or pairs < len(legs) - 1 else min(most, fields // 2)
        yield from (
            (blank._replace(kind="blob", lines=lines), order) for lines in range(subtracted, most + 1)
        )
        return
    vertex = blank._replace(kind="vertex", level=question.floor - 1)
    lone_entry = len(members) == entries == 1 and height == question.floor - 1
    if lone_entry and not subtracted:
        yield blank._replace(kind="limit"), 0
    if not fixed_below or len(members) == len(weights) == 1:
        yield vertex, order + lone_entry


def _grown(
    question: Question, partial: _Partial, members: list[End], group: Group, order: int
) -> _Partial | None:
    """The graph with one more group, or None if that makes it vanish or leaves it in pieces."""
    roots = {partial.pieces[end.argument] for end in members}
    pieces = tuple([min(roots) if piece in roots else piece for piece in partial.pieces])
    loose = list(partial.loose)
    for end in members:
        loose.remove(end)
    loose += [End(group.level - 1, members[0].argument, blob=len(partial.skeleton))] * group.lines
    average = question.averages[members[0].argument]
    finished = all(pieces[end.argument] != min(roots) for end in loose)
    if finished and any(
        piece != min(roots) for piece, own in zip(pieces, question.averages) if own == average
    ):
        return None
    ties = partial.ties
    neurons = {question.legs[leg].neuron for leg in group.legs} if ties and group.kind != "vertex" else set()
    if meeting := [tie for tie in ties if not neurons.isdisjoint(tie)]:
        tied = frozenset().union(*meeting)
        if sum(index.kind == FIXED for index in tied) > 1:
            return None
        ties = ties.difference(meeting) | {tied}
    loose.sort(key=lambda end: -end.level)
    return _Partial((*partial.skeleton, group), tuple(loose), partial.order + order, pieces, ties)


def lowest_order(question: Question) -> int:
    return _least_order(question, _start(question))


def search(question: Question, symmetry: Symmetry, order: int, tick: Callable[[int], None]) -> Search:
    """`tick` is told of the work as it is done, and may stop the search by raising."""
    found, seen, exhaustive = [], set(), lowest_order(question) <= order
    stack = [_start(question)] * exhaustive
    while stack:
        partial = stack.pop()
        if not partial.loose:
            found.append((partial.skeleton, _least_order(question, partial)))
            continue
        first = partial.loose[0]
        near = [
            end
            for end in partial.loose
            if question.averages[end.argument] == question.averages[first.argument]
            and (end.level == first.level or first.level < question.floor)
        ]
        spare = order - partial.order + _free_sums(question, partial.ties)
        children = []
        for members in _companies(near, symmetry, spare + 1, question.legs):
            tick(1)
            for group, cost in _groups(question, partial, members, spare):
                child = _grown(question, partial, members, group, cost)
                if child and _least_order(question, child) > order:
                    exhaustive = False
                    if group.kind == "blob" and group.lines:
                        break  # more lines cost more
                elif child:
                    tick(3)
                    if (form := labelled(child.skeleton, symmetry)[0]) not in seen:
                        seen.add(form)
                        children.append(child)
        stack += children
    return Search(found, exhaustive)
