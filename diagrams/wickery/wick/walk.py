"""The state of a walk through the diagrams of one product, in flat arrays that numba can compile.

Ports that a symmetry may move together form a *component*, such as a leg or a vertex, and equal components
are of one *kind*. See symmetry.py for these, and for ports, darts and turns.

A walk touches one port a *level*, and lists its *column*: its lines to the ports touched so far, and to
itself. The next port is a neighbour of the first level that has fields left open, its *parent*. When none
has, it is the next port of a touched component, and when there is none, the root of a new *piece*. A port's
*key* says where it lies, as far as the symmetries that fix the earlier levels can tell.

Of all the walks through a diagram, the best has the least key, and then the fullest column, at the first
level where they differ. A prefix of a best walk is a best walk, so every other prefix can be dropped.
"""

from __future__ import annotations

from typing import NamedTuple

from wickery.algebra.compiled import Ints

# The entries of Walk.status.
DEPTH, STEPS, RECORDS, TICKET, RETEST, AUTOMORPHISMS, FORECAST, STATUS = range(8)
# Why the generator returned.
FINISHED, PAUSED, NEEDS_STABILISER = range(3)

FRESH = 1 << 40  # added to the key of a port in a component that is not yet touched
NEVER = 1 << 40
LIMB = 1 << 40  # a symmetry factor is recorded as a product of numbers of about this size


class Walk(NamedTuple):
    ports: int
    lines: int  # in each diagram
    types: int  # of lines, each seen from one end
    sorts: int  # of ports, by which types can join them
    turn_bits: int  # dart = port << turn_bits | turn
    darts: int  # in the largest component
    parts: int  # arguments of all the averages, or 0 if none has two
    bubbles: int  # pieces without an external port that each diagram must have
    limbs: int
    weights: int  # distinct coefficients of lines, other than 1
    rank: int  # slots of a port
    indices: int  # numbered in order, so the fixed ones come first
    fixed: int
    width: int  # of a record
    room: int  # for records
    share: int  # the prefixes half way down are dealt out among the shares
    shares: int
    sample: int  # 0 to visit every prefix, or about how many to visit each time that their number trebles

    # By port.
    capacity: Ints
    sort: Ints
    component: Ints
    average: Ints  # -1 in a vertex, which belongs to whichever average reaches it
    owner: Ints  # its argument, or a number past those for its vertex
    touched: Ints
    in_slot: Ints  # [port, slot]: its index
    # By index: one that it is tied to, and whether its strand would close into a factor of n.
    strand: Ints
    loop: Ints
    bare_strand: Ints  # the same, before any line is drawn
    bare_loop: Ints
    # By component.
    first_port: Ints
    kind: Ints
    whole_group: Ints  # its stabiliser while it is untouched
    latest: Ints  # the last level that touched it, or -1
    untouched: Ints
    # By owner.
    average_of_part: Ints
    cluster: Ints
    unfinished: Ints
    # By type.
    joins: Ints  # [sort, sort, type]
    flip: Ints  # [turn, type]: the type seen from the other end, once this end is turned back
    weight: Ints  # the number of its coefficient, or -1
    power: Ints  # of n
    first_tie: Ints
    # By tie. The far end's slots are numbered after the near end's.
    ties_from: Ints
    ties_to: Ints  # -1 where the slot stands in a tensor
    # By stabiliser + dart of the component.
    least: Ints  # of its orbit
    mover: Ints  # the offset in `movers` of a symmetry that takes it there, or -1 if it is there
    after: Ints  # the stabiliser that fixes it too, or -1 until that is known
    movers: Ints

    # By level.
    port: Ints
    parent: Ints
    host: Ints  # the previous level in the same component
    entry: Ints  # the first
    start: Ints  # of its piece
    world: Ints  # its average
    bubble: Ints  # bubbles so far
    key: Ints
    place: Ints  # its dart in the table of stabilisers
    fields: Ints  # so far
    top: Ints  # lines so far, or -1 before its first column
    open: Ints
    degree: Ints
    links: Ints  # [level, :degree], ascending; and a last row that holds every level
    matrix: Ints  # [level, level, type]
    repeat: Ints  # 0, or how many pieces in a row, with this one, have been equal so far
    settled: Ints  # the depth from which no rival walk can fork here
    orbit: Ints
    seen: Ints  # in a sample: how many prefixes those met so far stand for
    credit: Ints  # how many of them were passed over since the last one taken
    stands_for: Ints  # how many the present one stands for
    # By line.
    line_to: Ints
    line_type: Ints

    # A rival walk, by level.
    image: Ints  # the dart that it touches, as level << turn_bits | turn
    frame: Ints  # the offset in `frames` of the symmetry that takes its component onto the walk's
    frames: Ints
    cursor: Ints
    stop: Ints
    taken: Ints
    ties: Ints
    automorphisms: Ints  # [:, level]

    status: Ints
    records: Ints  # each: limbs, lines of each weight, the power of n, and the lines as [port, port, type]
