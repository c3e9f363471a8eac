"""The sets of distinct samples that a question can reach. Each is a row of rising sample numbers."""

from __future__ import annotations

import math
from itertools import chain, combinations

import numpy as np

from wickery.numeric.arithmetic import Array, Rows


class Subsets:
    """All sets with any of the `named` samples, and up to `loose` of the others.

    A line differentiates only by the samples of its own blob, so a set needs nothing but its own subsets.
    """

    def __init__(self, samples: int, named: set[int], loose: int) -> None:
        self.samples, self.loose = samples, loose
        self.named, self.others = sorted(named), sorted(set(range(samples)) - named)
        self._rows: dict[int, Rows] = {}
        self._within: dict[tuple[int, tuple[int, ...]], Rows] = {}

    def count(self, size: int) -> int:
        return sum(
            math.comb(len(self.others), k) * math.comb(len(self.named), size - k)
            for k in range(min(size, self.loose) + 1)
        )

    def rows(self, size: int) -> Rows:
        """The sets of that size, in dictionary order."""
        if size not in self._rows:
            blocks = []
            for k in range(min(size, self.loose) + 1):
                loose, named = _combinations(self.others, k), _combinations(self.named, size - k)
                blocks.append(np.hstack([loose.repeat(len(named), axis=0), np.tile(named, (len(loose), 1))]))
            rows = np.sort(np.vstack(blocks), axis=1)
            self._rows[size] = rows[np.argsort(keys_of(rows))]
        return self._rows[size]

    def find(self, rows: Rows) -> Rows:
        """Where those sets stand among all of their size."""
        return np.searchsorted(keys_of(self.rows(rows.shape[1])), keys_of(rows))

    def within(self, size: int, slots: tuple[int, ...]) -> Rows:
        """For each set of that size, where its members in `slots` stand as a set."""
        if (size, slots) not in self._within:
            self._within[size, slots] = self.find(self.rows(size)[:, slots])
        return self._within[size, slots]


def _combinations(items: list[int], size: int) -> Rows:
    flat = np.fromiter(chain.from_iterable(combinations(items, size)), dtype=np.intp)
    return flat.reshape(math.comb(len(items), size), size)


def keys_of(rows: Rows) -> Array:
    """Big-endian bytes sort as the rows do, and cannot overflow."""
    padded = np.zeros((len(rows), rows.shape[1] + 1), dtype=">u4")
    padded[:, 1:] = rows
    return padded.view(f"S{4 * padded.shape[1]}").ravel()
