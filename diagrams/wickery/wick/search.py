"""Run the walk through a product: stream its diagrams, count them on all cores, or forecast how many."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from math import prod
from threading import Event, Thread
from typing import NamedTuple

from wickery.algebra.compiled import Ints, Kernel
from wickery.errors import WickeryError
from wickery.wick import generate, rivals, strands, walk
from wickery.wick.products import Product
from wickery.wick.tables import LineTables, StabiliserTables, new_walk
from wickery.wick.walk import (
    DEPTH,
    FINISHED,
    FORECAST,
    NEEDS_STABILISER,
    RECORDS,
    RETEST,
    STEPS,
)

KERNEL = Kernel(generate.generate, rivals, strands, walk)
# Steps between two looks at the clock, the limit and the keyboard.
PLAIN_STEPS, COMPILED_STEPS = 2000, 200_000
# A product that takes more steps than this is forecast, and then shared among the cores.
SMALL_JOB = 100_000
# Sizes of sample, each with the factor past the limit at which its forecast is believed.
SAMPLES = (20, 100), (200, 5), (2000, 2)
# Dead ends and diagrams that vanish cost time too.
MAX_PREFIXES, PREFIXES_A_DIAGRAM = 200_000_000, 10


class Factors(NamedTuple):
    """What many diagrams of a product have in common."""

    symmetry: int
    coefficient: Fraction  # of its lines
    n_power: int  # of its lines and loops


class Search:
    def __init__(
        self, product: Product, lines: LineTables, share: int = 0, shares: int = 1, sample: int = 0
    ) -> None:
        self.product, self.lines = product, lines
        self.stabilisers = StabiliserTables(lines.turn_bits)
        self.walk = new_walk(product, lines, self.stabilisers)._replace(
            share=share, shares=shares, sample=sample
        )
        self.head = self.walk.width - self.walk.lines
        self.steps, self.finished = 0, False

    def batches(self) -> Iterator[Ints]:
        """The records, a few milliseconds' worth at a time."""
        w = self.walk
        while not self.finished:
            # A test of rivals that runs out of steps starts again, each time with twice as many.
            steps = w.status[STEPS] = (COMPILED_STEPS if KERNEL.native else PLAIN_STEPS) << w.status[RETEST]
            w.status[RECORDS] = 0
            while (outcome := KERNEL(w)) == NEEDS_STABILISER:
                self.stabilisers.extend(w.place[w.status[DEPTH]])
            self.steps += steps - w.status[STEPS]
            self.finished = outcome == FINISHED
            yield w.records[: w.status[RECORDS] * w.width]

    def heads(self, batch: Ints) -> Iterator[tuple[int, ...]]:
        """The entries of each record that stand before its lines."""
        return zip(*(batch[entry :: self.walk.width] for entry in range(self.head)))

    def factors(self, head: tuple[int, ...]) -> Factors:
        limbs = self.walk.limbs
        weight = prod(map(pow, self.lines.weights, head[limbs:-1]), start=Fraction(1))
        return Factors(prod(head[:limbs]) * self.product.idle, weight, head[-1])


def diagrams(product: Product, lines: LineTables) -> Iterator[tuple[Factors, Ints]]:
    """Each diagram's factors, and its lines."""
    search = Search(product, lines)
    width, known = search.walk.width, dict[tuple[int, ...], Factors]()
    for batch in search.batches():
        for start, head in zip(range(0, len(batch), width), search.heads(batch)):
            factors = known.get(head) or known.setdefault(head, search.factors(head))
            yield factors, batch[start + search.head : start + width]


def forecast(product: Product, lines: LineTables, limit: int, tick: Callable[[], None]) -> int | None:
    """About how many diagrams there are, from a sample of the walk, or None if far more than `limit`."""
    for sample, margin in SAMPLES:
        search = Search(product, lines, sample=sample)
        for _ in search.batches():
            tick()
            if search.walk.status[FORECAST] > margin * limit:
                return None
            if sum(search.walk.seen) > margin * max(MAX_PREFIXES, PREFIXES_A_DIAGRAM * limit):
                raise WickeryError(
                    f"This has more than {MAX_PREFIXES:,} partial contractions, and nearly all come to nothing.",
                    fix="Use --total for the sum, or lower a power or --vertices.",
                )
        if 2 * search.walk.status[FORECAST] < limit and sum(search.walk.seen) < MAX_PREFIXES:
            break
    return search.walk.status[FORECAST]


def _in_shares(product: Product, lines: LineTables, tick: Callable[[int], None]) -> Counter[tuple[int, ...]]:
    """Compiled walks run side by side in threads. The caller's own takes the first share."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    searches = [Search(product, lines, share=share, shares=cores) for share in range(cores)]
    tallies = [Counter[tuple[int, ...]]() for _ in searches]
    found, stop = [0] * cores, Event()

    def work(share: int) -> None:
        search = searches[share]
        for batch in search.batches():
            tallies[share].update(search.heads(batch))
            found[share] += len(batch) // search.walk.width
            if share == 0:
                tick(sum(found))
            if stop.is_set():
                return

    threads = [Thread(target=work, args=(share,)) for share in range(1, cores)]
    try:
        for thread in threads:
            thread.start()
        work(0)
        for thread in threads:
            thread.join()
    finally:
        stop.set()
    assert all(search.finished for search in searches)
    return sum(tallies, Counter())


def count(
    product: Product, lines: LineTables, tick: Callable[[int], None], before_long_job: Callable[[], None]
) -> list[tuple[Factors, int]]:
    """Generate every diagram, and tally them by their factors. `tick` is told how many there are so far."""
    search, tally = Search(product, lines), Counter[tuple[int, ...]]()
    for batch in search.batches():
        tally.update(search.heads(batch))
        if KERNEL.native and search.steps > SMALL_JOB and not search.finished:
            before_long_job()
            tally = _in_shares(product, lines, tick)
            break
        tick(tally.total())
    return [(search.factors(head), number) for head, number in tally.items()]
