"""The rule applied to one layer only, for those who go down the layers themselves."""

from wickery.algebra.arithmetic import collect
from wickery.algebra.term import Polynomial, Term, tensors_of
from wickery.network.counting import LIMIT, budget, counted
from wickery.network.layer import FULLY_CONNECTED, Rule
from wickery.network.legs import Question, averaged, leg_level, question_of


def _question(term: Term) -> Question:
    tensors = [tensor for average in averaged(term) for part in average.parts for tensor in tensors_of(part)]
    numbered = tensors[0].layer.isdigit()
    top = max(map(leg_level, tensors))
    return question_of(term, max(top, 1) if numbered else top, numbered)


def step(term: Term, order: int, rule: Rule = FULLY_CONNECTED, limit: int = LIMIT) -> Polynomial:
    """The diagrams that start by 1/n^order, for the top layer of the term's averages.

    Factors of lower layers are left in vertices, as cumulants "E". Layers may be numbered, and then layer 1
    rests on the inputs.
    """
    return collect(
        part for found in counted(_question(term), order, rule, tick=budget(limit))[0] for part in found.terms
    )
