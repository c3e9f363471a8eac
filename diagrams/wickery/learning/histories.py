"""The histories by which an output's tree grows into a kernel at initialisation.

A step changes z by a tree whose kernel is taken at that time. The kernel in turn is its initial value plus
the changes of all earlier steps, and so on. Each such sequence of steps is a history, and its sum over the
times of those steps is a part of an algorithm projector.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from wickery.algebra.term import LONE, Term, fixed, free, monomial, product_of
from wickery.learning.trees import growth, kernel_orders, nodes_of, sprouted
from wickery.reading.kernels import KERNELS, field

WATCHED = free("x")  # the output whose change is asked for
# Larger trees matter only at 1/n^2.
LARGEST_TREE = max(map(len, KERNELS.values()))


class Event(NamedTuple):
    """A step at which errors are attached. `waiting` are those that later steps attached."""

    new: tuple[int, ...]
    waiting: tuple[int, ...]


class History(NamedTuple):
    coefficient: Fraction  # without its powers of eta
    events: tuple[Event, ...]  # the latest first

    @property
    def errors(self) -> int:
        return sum(len(event.new) for event in self.events)


class Rooted(NamedTuple):
    """A kernel with the watched output in slot `root`. Its other slots hold the errors 0, 1, ... in turn."""

    kernel: str
    root: int
    histories: tuple[History, ...]

    @property
    def errors(self) -> int:
        return len(KERNELS[self.kernel]) - 1

    @property
    def name(self) -> str:
        """The name of its projector: Z_IA for ddIH with the output on a leaf, Z_IB with it in the middle."""
        if self.errors == 1:
            return "Z_free"
        return f"Z_{'I' * self.kernel.count('I')}{'A' if self.root else 'B'}"

    @property
    def lag_name(self) -> str:
        return "L" + self.name[1:]


def _grown(tree: Term, steps: tuple[range, ...]) -> Iterator[tuple[Term, tuple[range, ...]]]:
    """Every tree that earlier steps lead to, and the nodes that each added. Samples number the nodes."""
    size = len(nodes_of(tree.factors))
    for added, changes in zip(range(1, LARGEST_TREE - size + 1), growth((tree,))):
        numbers = range(size, size + added)
        for change in changes:
            nodes, new = sprouted(change.factors)
            factors = monomial([*nodes, *((field(LONE, fixed(k), (e,)), 1) for k, e in zip(numbers, new))])
            yield Term(change.coefficient, factors), (*steps, numbers)
            yield from _grown(Term(change.coefficient, factors), (*steps, numbers))


@cache
def rooted_kernels() -> tuple[Rooted, ...]:
    """The NTK, which drives the free solution, and then the six kernels of the interacting one."""
    found: dict[tuple[str, int], list[History]] = {}
    for tree, steps in _grown(product_of(field(LONE, fixed(0), ())), ()):
        nodes = sorted(nodes_of(tree.factors), key=lambda node: node.indices[1])
        # Where a symmetry leaves a choice, the output and then the latest errors take the first slots.
        kernel, order = min(kernel_orders(nodes), key=lambda match: (match[1].index(0), match[1]))
        error = {node: place for place, node in enumerate(filter(None, order))}
        events = tuple(
            Event(tuple(error[node] for node in step), tuple(error[node] for node in range(1, step.start)))
            for step in steps
        )
        found.setdefault((kernel, order.index(0)), []).append(History(tree.coefficient, events))
    rooted = [Rooted(kernel, root, tuple(histories)) for (kernel, root), histories in found.items()]
    return tuple(sorted(rooted, key=lambda item: (list(KERNELS).index(item.kernel), item.name)))


def followed(first: History, second: History) -> History:
    """The history in which `second` changed the one error that `first` ends on, before `first` took place."""
    shift = first.errors
    events = (Event(*(tuple(a + shift for a in errors) for errors in event)) for event in second.events)
    return History(first.coefficient * second.coefficient, (*first.events, *events))
