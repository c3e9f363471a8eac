"""Which unknown, on which set of samples, gives each entry of a piece."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from wickery.algebra.substitution import renamed
from wickery.errors import WickeryError
from wickery.numeric.arithmetic import Rows
from wickery.numeric.series.equations import unknown
from wickery.numeric.series.pieces import Piece, length_of
from wickery.numeric.series.subsets import Subsets, keys_of
from wickery.numeric.series.sums import Quantity, sample

MAX_ENTRIES = 10**7


class Table(NamedTuple):
    """Where a piece's entries are found. They fill an array of `shape`: its free axes, then its summed ones."""

    shape: tuple[int, ...]
    # Entries whose samples stand in one order: their unknown at power 0, their places, and their sets of samples.
    groups: list[tuple[Quantity, Rows, Rows]]


def tables_of(pieces: Sequence[Piece], position: Rows, subsets: Subsets) -> list[Table]:
    """`position` gives each row of the inputs its number among the samples that are in use."""

    @cache
    def orders(shape: tuple[int, ...], rows: tuple[int, ...]) -> list[tuple[list[int], Rows, Rows]]:
        count = math.prod(shape)
        axes = np.indices(shape, dtype=np.int32).reshape(len(shape), count)
        samples = position[np.vstack([axes, np.array(rows, dtype=np.int32)[:, None].repeat(count, axis=1)]).T]
        ranks = (samples[:, :, None] > samples[:, None, :]).sum(axis=2)
        _, firsts, kinds = np.unique(keys_of(ranks), return_index=True, return_inverse=True)
        found = []
        for kind, first in enumerate(firsts):
            _, columns, slots = np.unique(samples[first], return_index=True, return_inverse=True)
            places = np.flatnonzero(kinds == kind)
            found.append((slots.tolist(), places, subsets.find(samples[places][:, columns])))
        return found

    tables = []
    for piece in pieces:
        shape = shape_of(piece, len(position))
        indices = (*piece.free, *piece.summed, *piece.named)
        groups = []
        for slots, places, sets in orders(shape, tuple(int(index.name) for index in piece.named)):
            use = unknown(renamed(piece.factors, dict(zip(indices, map(sample, slots)))), 0)
            groups.append((use.quantity, places, subsets.within(len(set(slots)), use.slots)[sets]))
        tables.append(Table(shape, groups))
    return tables


def shape_of(piece: Piece, samples: int) -> tuple[int, ...]:
    """The lengths of its free and summed samples, if they are there and not too many."""
    shape = tuple(length_of(index, samples) for index in piece.free + piece.summed)
    if (last := max([*(int(index.name) for index in piece.named), max(shape, default=0) - 1])) >= samples:
        raise WickeryError(
            f"There is no sample {last}.",
            fix=f"The inputs have {samples} row{'s' * (samples > 1)}, and samples count from 0.",
        )
    if math.prod(shape) > MAX_ENTRIES:
        raise WickeryError(
            f"{len(shape)} free or summed samples over {samples} inputs make {math.prod(shape):,} entries, and "
            f"the limit is {MAX_ENTRIES:,}.",
            fix="Use fewer inputs, or give some of the samples by number.",
        )
    return shape
