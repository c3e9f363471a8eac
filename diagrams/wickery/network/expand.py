"""The 1/n expansion of a network's averages."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import partial
from itertools import count

from wickery.algebra.arithmetic import collect
from wickery.algebra.layers import uniform
from wickery.algebra.relabelling import NO_RELABELLING, Relabellings, orbit, orbit_sum, relabellings_of
from wickery.algebra.term import DIRECTION, Polynomial, Term, indices_of, monomial, n_power
from wickery.diagram import Diagram, Shape
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.network.averages import normal
from wickery.network.counting import LIMIT, Counted, budget, counted
from wickery.network.floor import down_to, floor_of
from wickery.network.forms import Form, with_parameters, writer
from wickery.network.layer import FULLY_CONNECTED, Rule
from wickery.network.legs import Question, question_of
from wickery.network.shapes import shape_of
from wickery.network.skeletons import lowest_order
from wickery.network.vanishing import odd_symmetry
from wickery.reading.problem import Problem

MAX_ORDER = 30
_CANCELLING_ORDERS = 4
_NO_GRAPH = "no diagram connects its arguments. They are independent, or Gaussian, or do not fluctuate"

Source = tuple[Question, int]  # a term of the question, and how many relabellings of it the question has
Found = tuple[Question, int, Counted]


def power_of_n(order: int) -> str:
    return "1/n" if order == 1 else f"1/n^{order}" if order >= 0 else "n" if order == -1 else f"n^{-order}"


def _remainder(order: int) -> str:
    power = "n" + f"^{{{abs(order)}}}" * (abs(order) > 1)
    return f"O({'1' if not order else power if order < 0 else f'1/{power}'})"


def _representatives(polynomial: Polynomial, relabellings: Relabellings) -> list[tuple[Term, int]]:
    """One term for each set that the relabellings exchange, with the size of that set."""
    if not relabellings.loose or not polynomial[1:]:
        return [(term, 1) for term in polynomial]
    chosen, seen = [], set()
    for term in collect(polynomial):
        if term.factors not in seen:
            images = orbit((term,), relabellings)
            seen |= {image.factors for (image,) in images}
            chosen.append((term, len(images)))
    return chosen


def _diagram(question: Question, images: int, found: Counted, form: Form, offset: int) -> Diagram:
    coefficient = question.constants.coefficient * found.weight

    def shape() -> Shape:
        constants = [item for item in question.constants.factors if item[0].name != "n"]
        widths = [item for item in found.terms[0].factors if item[0].name == "n"]
        front = Term(coefficient, monomial(constants + widths))
        written = form((front,))
        return shape_of(question, found.skeleton, found.tagged, written[0] if len(written) == 1 else front)

    return Diagram(
        found.order + offset,
        found.multiplicity,
        found.symmetry,
        found.perms * images,
        coefficient,
        n_power(found.terms[0]),
        shape,
        partial(form, found.terms),
    )


def _uncancelled(found: list[Found], problem: Problem) -> list[Found]:
    """Without the diagrams that those of other terms cancel, as most do in E[(Ghat - G) (Ghat - G)]."""
    totals: dict[Hashable, Fraction] = defaultdict(Fraction)
    keys = []
    for _, images, diagram in found:
        terms = sorted(collect(with_parameters(diagram.terms, problem)), key=lambda term: term.factors)
        lead = terms[0].coefficient if terms else 0
        keys.append(tuple((term.factors, term.coefficient / lead) for term in terms))
        totals[keys[-1]] += lead * diagram.perms * images
    return [item for item, key in zip(found, keys) if totals[key]]


def _last_hope(question: Question) -> int:
    """A diagram needs no more than a line for each factor and direction, so if any exists, one does by this order."""
    directions = {
        index for leg in question.legs for index in indices_of(leg.factors) if index.kind == DIRECTION
    }
    return (
        lowest_order(question)
        + len(directions)
        + sum(power for leg in question.legs for _, power in leg.factors)
    )


def _leading(
    sources: Sequence[Source], through: Callable[[int], tuple[list[Found], bool]], relabellings: Relabellings
) -> tuple[list[Found], int, bool]:
    """The diagrams through the first order whose sum does not vanish, that order, and whether that is all."""
    last = max(_last_hope(question) for question, _ in sources)
    for order in count(min(lowest_order(question) for question, _ in sources)):
        diagrams, exhaustive = through(order)
        if diagrams:
            last = min(last, order + _CANCELLING_ORDERS)
            total = (
                term
                for _, images, d in diagrams
                for term in orbit_sum(d.terms, d.perms * images, relabellings)
            )
            if (
                len(sources) == sources[0][1] == 1
                or order < last
                and normal(tuple(Term(t.coefficient, uniform(t.factors)) for t in total))
            ):
                break
        if exhaustive or order >= last:
            break
    return diagrams, order, exhaustive


def expand_network(
    problem: Problem,
    order: int | None = None,
    perms: bool = False,
    write: Form | None = None,
    limit: int | None = None,
    offset: int = 0,
    floor: int | None = None,
    rule: Rule = FULLY_CONNECTED,
) -> Expansion:
    """Orders are counted from `offset` for 1/n^0. The expansion goes down to the layer `floor`."""
    if order is not None and abs(order) > MAX_ORDER:
        raise WickeryError(f"The order may be at most {MAX_ORDER}.", fix="Lower --order.")
    setting = problem.setting
    floor = floor_of(problem.polynomial, setting.numbered) if floor is None else floor
    relabellings = relabellings_of(problem.polynomial) if perms else NO_RELABELLING
    # A lone term is its own frame.
    framed = relabellings if problem.polynomial[1:] else relabellings._replace(frame=())
    opened = down_to(problem.polynomial, floor)
    floor = max(floor, 1) if setting.numbered else floor
    reasons = [odd_symmetry(term) for term in opened]
    terms = _representatives(tuple(term for term, odd in zip(opened, reasons) if not odd), relabellings)
    sources = [(question_of(term, floor, setting.numbered), images) for term, images in terms]
    tick = budget(LIMIT if limit is None else limit)

    cancelled: list[str] = []

    def through(order: int) -> tuple[list[Found], bool]:
        searches = [(source, *counted(source[0], order, rule, tick, framed)) for source in sources]
        found = [(*source, diagram) for source, diagrams, _ in searches for diagram in diagrams]
        if sources[1:] and len(left := _uncancelled(found, problem)) < len(found):
            found = left
            cancelled.append("Diagrams that cancel each other are left out.")
        found.sort(key=lambda item: (item[2].order, sum(group.lines for group in item[2].skeleton)))
        return found, all(exhaustive for _, _, exhaustive in searches)

    found: list[Found]
    if not sources:
        found, reached, exact = [], 0, True
    elif order is None:
        found, reached, exact = _leading(sources, through, relabellings)
    else:
        reached = order - offset
        found, exact = through(reached)
    write = write or writer("compact", problem)
    diagrams = [_diagram(*item, write, offset) for item in found]
    reach = f"order {power_of_n(reached + offset)}"
    reach += f" of the cumulant, which is {power_of_n(reached)} of the tensor" * bool(offset)
    if diagrams:
        note = "There are no diagrams of higher order." if exact else f"Through {reach}."
    elif exact:
        reason = next(filter(None, reasons), "") if not sources else "its diagrams cancel" * bool(cancelled)
        note = f"It vanishes identically: {reason or _NO_GRAPH}."
    else:
        note = f"There is no diagram through {reach}."
    return Expansion(
        problem.question,
        problem.question_latex,
        lambda: iter(diagrams),
        relabellings=relabellings,
        notes=(note, *cancelled[:1]) if diagrams or not exact else (note,),
        remainder="" if exact else _remainder(reached + 1),
        through=reached + offset,
    )
