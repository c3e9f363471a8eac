"""What each index ranges over. Its slots tell: a reserved or declared one first, and else a constant's."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from wickery.algebra.layers import above
from wickery.algebra.pattern import Group, parse_pattern, slots_of
from wickery.errors import WickeryError
from wickery.notation.spelling import spell_range
from wickery.notation.syntax import Name, Operator, Slot, Syntax, children, flat
from wickery.reading.vocabulary import Setting, form_of

Ranges = Mapping[int, str]  # by the id of the slot in sum[…] that binds an index


class _Use(NamedTuple):
    key: Hashable  # a free index's name, or the id of the slot that binds a summed one
    slot: Slot
    range: str = ""  # if this use tells it
    like: Hashable = None  # or else whose range it shares: another index, or a constant's slot


def _slot_ranges(node: Name, setting: Setting) -> list[str] | None:
    form = form_of(node, setting)
    if form is None:
        signature = setting.names[node.name]
        return list(signature.ranges) if signature.role == "field" else None
    layer = setting.layer(node.layer, node.place) if "i" in form else ""
    meaning = {"a": "N", "x": "n@0", "?": "", "i": setting.neurons(layer)}
    return [meaning[kind] if kind != "j" else setting.neurons(above(layer, -1)) for kind in form]


def _uses(node: Syntax, scope: Mapping[str | int, int], setting: Setting) -> Iterator[_Use]:
    def key(slot: Slot) -> Hashable:
        return scope.get(slot.name, slot.name)

    if isinstance(node, Name):
        slots, ranges = flat(node.slots), _slot_ranges(node, setting)
        for place, slot in enumerate(slots):
            like = key(slots[1 - place]) if node.name == "delta" else None if ranges else (node.name, place)
            if isinstance(slot.name, str):
                yield _Use(key(slot), slot, ranges[place] if ranges else "", like)
    elif isinstance(node, Operator) and node.name == "sum":
        scope = {**scope, **{slot.name: id(slot) for slot in flat(node.slots)}}
        yield from (_Use(id(slot), slot) for slot in flat(node.slots))
    elif isinstance(node, Operator) and node.name == "diff":
        yield from (_Use(key(slot), slot, "N") for slot in flat(node.slots) if isinstance(slot.name, str))
    for child in children(node):
        yield from _uses(child, scope, setting)


def _exchanged(group: Group) -> Iterator[tuple[int, int]]:
    """Pairs of slots that a symmetry can exchange."""
    for first, second in combinations(group.members, 2) if not group.ordered else ():
        if len(slots_of(first)) == len(slots_of(second)):
            yield from zip(slots_of(first), slots_of(second))
    for member in group.members:
        yield from _exchanged(member) if isinstance(member, Group) else ()


def _clash(slot: Slot, first: str, second: str) -> WickeryError:
    sizes = f"{spell_range(first)} and {spell_range(second)}"
    if str(slot.name).startswith("#"):
        return WickeryError(
            f"The matrices of this trace do not fit: {sizes} meet here.", slot.place, "Is a ^T missing?"
        )
    if "N" in (first, second):
        return WickeryError(
            f"The index {slot.name} is used both as a neuron and as a sample.",
            slot.place,
            "Give one of them another name. In --gaussian, X[i,a:N] makes a slot a sample.",
        )
    return WickeryError(
        f"The index {slot.name} stands in slots of {sizes} values.",
        slot.place,
        f"Say how far it is summed, as in sum[{slot.name}:{spell_range(first)}](...).",
    )


def infer(nodes: Iterable[Syntax], setting: Setting) -> tuple[Ranges, Setting]:
    """The range of every sum, and the setting with what was learnt of its constants and free indices."""
    uses = [use for node in nodes for use in _uses(node, {}, setting)]
    found: dict[Hashable, str] = {name: over for name, over in setting.free.items() if over}
    typed = {use.key: setting.range(use.slot) for use in uses if use.slot.range}
    for index, slot, over, _ in uses:
        known = found.setdefault(index, over) if over else over
        only_kind_matters = isinstance(index, str) or index in typed
        if known != over and ("N" in (known, over) or not only_kind_matters):
            raise _clash(slot, known, over)
    for index, slot, _, like in uses:
        if (
            isinstance(like, str | int)
            and index in found
            and (found[index] == "N") != (found.get(like, found[index]) == "N")
        ):
            raise WickeryError("This delta ties a neuron to a sample.", slot.place, "Check its indices.")
    found |= typed
    links = [(use.key, use.like) for use in uses if use.like is not None]
    for name, (_, ranges, pattern) in setting.names.items():
        found |= {(name, place): over for place, over in enumerate(ranges) if over}
        if pattern:
            links += [((name, p), (name, q)) for p, q in _exchanged(parse_pattern(pattern, len(ranges)))]
    while news := {
        b: found[a] for link in links[::-1] for a, b in (link, link[::-1]) if a in found and b not in found
    }:
        found |= news
    names = {
        name: signature._replace(ranges=tuple(found.get((name, p), "") for p in range(len(signature.ranges))))
        for name, signature in setting.names.items()
    }
    free = {use.key: found.get(use.key, "") for use in uses if isinstance(use.key, str)}
    sums = {use.key: found.get(use.key, "n") for use in uses if isinstance(use.key, int)}
    return sums, setting._replace(names=names, free={**free, **setting.free})
