"""Follow the indices of a finished walk through its deltas, to find its power of n, or that it is zero."""

from wickery.wick.walk import Walk

VANISHES = -(1 << 62)


def strand_of(w: Walk, level: int, other: int, slot: int) -> int:
    """The least index that is tied to a slot of the line from `level` to `other`."""
    if slot < w.rank:
        index = w.in_slot[w.port[level] * w.rank + slot]
    else:
        index = w.in_slot[w.port[other] * w.rank + slot - w.rank]
    while w.strand[index] != index:
        index = w.strand[index]
    return index


def trace(w: Walk) -> int:
    """The power of n that the lines give, or VANISHES if they tie two fixed indices."""
    for index in range(w.indices):
        w.strand[index], w.loop[index] = w.bare_strand[index], w.bare_loop[index]
    power = line = 0
    for level in range(w.ports):
        while line < w.top[level]:
            other, t = w.line_to[line], w.line_type[line]
            for tie in range(w.first_tie[t], w.first_tie[t + 1]):
                first = strand_of(w, level, other, w.ties_from[tie])
                if w.ties_to[tie] < 0:
                    w.loop[first] = 0
                    continue
                second = strand_of(w, level, other, w.ties_to[tie])
                if first != second:
                    first, second = min(first, second), max(first, second)
                    if second < w.fixed:
                        return VANISHES
                    w.loop[first] &= w.loop[second]
                    w.strand[second], w.loop[second] = first, 0
            power += w.power[t]
            line += 1
    for index in range(w.indices):
        power += w.loop[index]
    return power
