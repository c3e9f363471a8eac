"""A term's averages, taken apart into the legs of its diagrams."""

from typing import Literal, NamedTuple

from wickery.algebra.layers import above, level
from wickery.algebra.term import Average, Index, Monomial, Tensor, Term, monomial

# Beside "E", the engine knows two averages of one entry: its limit, and its mean less that limit.
LIMIT, SHIFT = "limit of", "shift of"


class Leg(NamedTuple):
    """An entry of Ghat, or all the factors that one argument has on one neuron, or one explicit weight.

    A weight is a field of the leg `owner`. Its line ends on a neuron below, so it is a leg of that layer too.
    """

    kind: Literal["entry", "neuron", "weight"]
    level: int  # of the blobs that it can join. An entry of layer l+1 is a sum over the neurons of layer l.
    factors: Monomial
    neuron: Index | None
    argument: int
    owner: int = -1


class Question(NamedTuple):
    constants: Term
    legs: tuple[Leg, ...]
    averages: tuple[int, ...]  # for each argument, which average it belongs to
    names: tuple[str, ...]  # for each argument, the name of that average
    floor: int  # the lowest layer that has blobs. Below it, everything goes into vertices.
    numbered: bool

    def layer(self, height: int) -> str:
        return str(height) if self.numbered else above("", height)

    def rests_on_inputs(self, height: int) -> bool:
        """Layer 1 reads the inputs, so its Ghat does not fluctuate."""
        return self.numbered and height == 1


def leg_level(tensor: Tensor) -> int:
    return level(tensor.layer) - (tensor.name == "Ghat")


def _legs(part: Monomial, argument: int, start: int, floor: int) -> list[Leg]:
    legs: list[Leg] = []
    neurons: dict[tuple[int, Index], list[tuple[Tensor, int]]] = {}
    for factor, power in part:
        assert isinstance(factor, Tensor)
        if factor.name == "Ghat":
            legs += [Leg("entry", leg_level(factor), ((factor, 1),), None, argument)] * power
        else:
            neurons.setdefault((leg_level(factor), factor.indices[0]), []).append((factor, power))
    for (height, neuron), factors in neurons.items():
        owner = start + len(legs)
        legs.append(Leg("neuron", height, monomial(factors), neuron, argument))
        for factor, power in factors:
            if factor.name == "W" and height >= floor:
                legs += [
                    Leg("weight", height - 1, ((factor, 1),), factor.indices[1], argument, owner)
                ] * power
    return legs


def question_of(term: Term, floor: int, numbered: bool) -> Question:
    constants, names = [], []
    legs: list[Leg] = []
    averages: list[int] = []
    for factor, power in term.factors:
        if isinstance(factor, Tensor) or factor.name == "<>":
            constants.append((factor, power))
            continue
        for _ in range(power):
            number = len(averages)
            for part in factor.parts:
                legs += _legs(part, len(averages), len(legs), floor)
                averages.append(number)
                names.append(factor.name)
    return Question(
        Term(term.coefficient, tuple(constants)), tuple(legs), tuple(averages), tuple(names), floor, numbered
    )


def averaged(term: Term) -> list[Average]:
    """The averages over the network in a term."""
    return [factor for factor, _ in term.factors if isinstance(factor, Average) and factor.name != "<>"]
