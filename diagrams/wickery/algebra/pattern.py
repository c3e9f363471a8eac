"""The symmetry of a tensor's indices.

A pattern is a string. A dot is the next slot, and a capital letter is a given one (A is the first). Round
brackets hold members that may be permuted, and square brackets members that may not. Curly brackets hold an
index list as a user typed it, where like round groups may be exchanged. Equal small letters tie places together.
"""

from __future__ import annotations

from functools import cache
from itertools import count
from typing import NamedTuple

from wickery.algebra.labelling import label
from wickery.algebra.term import Index


class Group(NamedTuple):
    ordered: bool
    members: tuple[Group | int | str, ...]  # groups, slots and ties


def _outline(member: Group | int | str) -> str:
    if not isinstance(member, Group):
        return "."
    return ("[%s]" if member.ordered else "(%s)") % "".join(map(_outline, member.members))


def slots_of(member: Group | int | str) -> list[int]:
    if isinstance(member, Group):
        return [slot for inner in member.members for slot in slots_of(inner)]
    return [member] if isinstance(member, int) else []


@cache
def parse_pattern(pattern: str, rank: int) -> Group:
    """The pattern of a tensor with `rank` indices, as a tree."""
    stack: list[list[Group | int | str]] = [[]]
    slots = count()
    for mark in pattern or f"[{'.' * rank}]":
        if mark in "([{":
            stack.append([])
        elif mark in ")]":
            members = tuple(stack.pop())
            stack[-1].append(Group(mark == "]", members))
        elif mark == "}":
            alike: dict[str | int, list[Group | int | str]] = {}
            for member in stack.pop():
                alike.setdefault(member if isinstance(member, int) else _outline(member), []).append(member)
            sets = (Group(False, tuple(like)) if like[1:] else like[0] for like in alike.values())
            stack[-1].append(Group(True, tuple(sets)))
        else:
            stack[-1].append(next(slots) if mark == "." else ord(mark) - ord("A") if mark.isupper() else mark)
    group = stack[0][0]
    while isinstance(group, Group) and len(group.members) == 1 and isinstance(group.members[0], Group):
        group = group.members[0]
    assert isinstance(group, Group)
    return group


@cache
def permutations_of(pattern: str, rank: int) -> list[tuple[int, ...]]:
    """Every permutation of the slots that the pattern allows."""
    colours, edges, ties = [0] * rank, [], {}

    def node(member: Group | int | str, depth: int) -> int:
        if isinstance(member, int):
            return member
        if isinstance(member, str):
            if member not in ties:
                ties[member] = len(colours)
                colours.append(1)
            return ties[member]
        here = len(colours)
        colours.append(2 + depth)
        for place, inner in enumerate(member.members, 1):
            edges.append((here, node(inner, depth + 1), place * member.ordered))
        return here

    node(parse_pattern(pattern, rank), 0)
    generators = label(colours, edges).generators
    group = [tuple(range(rank))]
    seen = set(group)
    for element in group:
        new = {tuple(g[slot] for slot in element) for g in generators} - seen
        seen |= new
        group += new
    return group


@cache
def _sorting_plan(pattern: str, rank: int) -> list[list[list[int]]] | None:
    """The sets of like members to sort, innermost first. Ties allow no such plan."""
    if any(mark.islower() for mark in pattern):
        return None
    plan: list[list[list[int]]] = []

    def visit(group: Group) -> None:
        alike: dict[str, list[list[int]]] = {}
        for member in group.members:
            if isinstance(member, Group):
                visit(member)
            alike.setdefault(_outline(member), []).append(slots_of(member))
        if not group.ordered:
            plan.extend(like for like in alike.values() if like[1:])

    visit(parse_pattern(pattern, rank))
    return plan


def arrange(indices: tuple[Index, ...], pattern: str) -> tuple[Index, ...]:
    """One standard order among those that the symmetry makes equal."""
    if not pattern:
        return indices
    plan = _sorting_plan(pattern, len(indices))
    if plan is None:
        return min(tuple([indices[slot] for slot in p]) for p in permutations_of(pattern, len(indices)))
    result = list(indices)
    for like in plan:
        for slots, values in zip(like, sorted([result[slot] for slot in slots] for slots in like)):
            for slot, value in zip(slots, values):
                result[slot] = value
    return tuple(result)
