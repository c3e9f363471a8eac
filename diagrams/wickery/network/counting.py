"""The diagrams of one term that do not vanish, each with its factors."""

from collections.abc import Callable
from fractions import Fraction
from math import prod
from typing import NamedTuple

from wickery.algebra.arithmetic import scale
from wickery.algebra.relabelling import NO_RELABELLING, Relabellings
from wickery.algebra.term import Polynomial
from wickery.errors import WickeryError
from wickery.network.layer import Rule
from wickery.network.legs import Question
from wickery.network.skeletons import is_endless, lowest_order, search
from wickery.network.symmetry import Skeleton, Symmetry, independent, labelled, parallel_lines, symmetry_of
from wickery.network.values import tagged_terms, value_of
from wickery.progress import report

LIMIT = 10_000  # diagrams, roughly: see `budget`
_WORK_A_DIAGRAM = 40  # in tries of a company of ends
_WORK_A_TERM = 10
_FAR, _WORK_TO_FORESEE = 5, 2000  # orders past the first, and the work that shows a trend
_MARGIN = 2  # by which a forecast must pass the budget


class Counted(NamedTuple):
    skeleton: Skeleton
    order: int
    multiplicity: int
    symmetry: int
    perms: int
    weight: Fraction  # multiplicity over symmetry, with 1/2 for each line
    tagged: Polynomial
    terms: Polynomial  # of one relabelling


def budget(limit: int) -> Callable[[int], None]:
    """Diagrams cannot be counted without finding them, so the limit is put on the work of the search."""
    spent = 0

    def tick(work: int) -> None:
        nonlocal spent
        spent += work
        if spent % 1024 < work:
            report("Trying graphs", spent)
        if spent > _WORK_A_DIAGRAM * limit:
            raise WickeryError(
                f"Finding these diagrams takes more than the work allowed for {limit:,}.",
                fix="Group them with --perms, lower --order, or raise --limit.",
            )

    return tick


def _look_ahead(question: Question, symmetry: Symmetry, order: int, tick: Callable[[int], None]) -> None:
    """Refuse a hopeless search early. Growth is taken to keep slowing as fast as at first, which errs low."""
    work: list[int] = []

    def noted(more: int) -> None:
        work[-1] += more
        tick(more)

    for lower in range(lowest_order(question), order - 1):
        work.append(0)
        search(question, symmetry, lower, noted)
        if len(work) > 2 and work[-1] > _WORK_TO_FORESEE:
            *_, first, second, third = work
            growth = third / second - 1
            slowing = min(1, growth / (second / first - 1)) if second > first else 0
            expected = third * prod(1 + growth * slowing**k for k in range(1, order - lower + 1))
            tick(int(expected / _MARGIN))
            tick(-int(expected / _MARGIN))  # it was only shown to the budget
            return


def counted(
    question: Question,
    order: int,
    rule: Rule,
    tick: Callable[[int], None],
    relabellings: Relabellings = NO_RELABELLING,
) -> tuple[list[Counted], bool]:
    """Also tells whether a higher order could add nothing."""
    pinned, own = independent(range(len(question.legs))), symmetry_of(question)
    loose = symmetry_of(question, relabellings.loose, relabellings.frame) if relabellings.loose else own
    if order > lowest_order(question) + _FAR and is_endless(question):
        _look_ahead(question, loose, order, tick)
    skeletons, exhaustive = search(question, loose, order, tick)
    found = []
    for skeleton, starts in skeletons:
        tagged = tagged_terms(question, skeleton, rule)
        tick(_WORK_A_TERM * (1 + len(tagged)))
        if not (terms := value_of(question, tagged)):
            continue
        automorphisms = labelled(skeleton, pinned)[1]

        def images(
            symmetry: Symmetry, skeleton: Skeleton = skeleton, automorphisms: int = automorphisms
        ) -> int:
            """How many distinct graphs the symmetry makes of this one, by the orbit-stabiliser theorem."""
            return (
                symmetry.size * automorphisms // labelled(skeleton, symmetry)[1] if symmetry.size > 1 else 1
            )

        multiplicity, symmetry = images(own), automorphisms * parallel_lines(skeleton)
        perms = images(loose) // multiplicity if loose is not own else 1
        weight = Fraction(multiplicity, symmetry * 2 ** sum(group.lines for group in skeleton))
        found.append(
            Counted(skeleton, starts, multiplicity, symmetry, perms, weight, tagged, scale(terms, weight))
        )
    return found, exhaustive
