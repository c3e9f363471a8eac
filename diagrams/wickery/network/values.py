"""The algebra of a skeleton: its blobs and vertices, from the top down, summed over the fields of its lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product

from wickery.algebra.arithmetic import collect, joined, merge, within_limit
from wickery.algebra.layers import parameter
from wickery.algebra.substitution import contract, rename, renamed, sum_over
from wickery.algebra.term import (
    DIRECTION,
    LONE,
    SUMMED,
    Average,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    delta,
    indices_of,
    product_of,
)
from wickery.network.blobs import blob
from wickery.network.layer import Rule
from wickery.network.legs import Question
from wickery.network.symmetry import Group, Skeleton
from wickery.network.tensors import entries_tensor, on_inputs

_SAMPLES_A_BLOB = 1 << 20


def line_tags(skeleton: Skeleton) -> list[list[str]]:
    """For each group, a tag for each line that ends in it. While it is summed, a line's end has that layer."""
    used: Counter[int] = Counter()

    def tag(blob: int) -> str:
        used[blob] += 1
        return f"#{blob}.{used[blob] - 1}"

    return [[tag(blob) for blob in group.ends] for group in skeleton]


def weight_tag(leg: int) -> str:
    return f"#W{leg}"


def ends_of(term: Term) -> dict[str, Tensor]:
    return {f.layer: f for f, _ in term.factors if isinstance(f, Tensor) and f.layer.startswith("#")}


def _width(layer: str, power: int) -> Term:
    return Term(Fraction(1), ((parameter("n", layer), power),) * bool(power))


def _ties(question: Question, group: Group) -> Term:
    neurons = list(dict.fromkeys(filter(None, (question.legs[leg].neuron for leg in group.legs))))
    return product_of(*(delta(neurons[0], other) for other in neurons[1:]))


def _own_factors(question: Question, number: int) -> Polynomial:
    """A leg's factors on one neuron, with each of its weights told apart by a tag."""
    leg = question.legs[number]
    assert leg.neuron
    rest = tuple(
        (factor._replace(indices=(LONE, *factor.indices[1:])), power)
        for factor, power in leg.factors
        if isinstance(factor, Tensor) and factor.name != "W"
    )
    weights = (
        Tensor("W", (LONE,), layer=weight_tag(w))
        for w, other in enumerate(question.legs)
        if other.owner == number
    )
    return (joined(Term(Fraction(1), rest), product_of(*weights)),)


def _blob(
    question: Question, skeleton: Skeleton, number: int, ends: Sequence[Tensor], rule: Rule
) -> Polynomial:
    group, legs = skeleton[number], question.legs
    layer, upper = question.layer(group.level), question.layer(group.level + 1)
    entries = entries_in(question, group, ends)
    fields = [end for end in ends if end.name == "z"]
    members = [
        *(_own_factors(question, leg) for leg in group.legs if legs[leg].kind == "neuron"),
        *(rule.share(ghat) for ghat in entries),
        *(rule.signal(field.indices[1:], upper) for field in fields),
    ]
    partner = {pair.legs[0]: weight_tag(pair.legs[1]) for pair in skeleton if pair.kind == "pair"}
    weights = [
        (weight_tag(w), partner.get(w, ""))
        for w, leg in enumerate(legs)
        if leg.owner in group.legs and weight_tag(w) not in partner.values()
    ]
    lines = [f"#{number}.{line}" for line in range(group.lines)]
    # Each entry is a mean over neurons. With no named neuron in the blob, one sum is left to give n.
    front = joined(
        _width(layer, (len(entries) == len(members)) - len(entries)),
        _ties(question, group),
        *[rule.weight(upper) for _ in fields],
    )
    return tuple(
        joined(front, term)
        for term in blob(
            tuple(members), tuple(lines), tuple(weights), layer, (number + 1) * _SAMPLES_A_BLOB, rule
        )
    )


def entries_in(question: Question, group: Group, ends: Sequence[Tensor]) -> list[Tensor]:
    typed = [question.legs[leg].factors[0][0] for leg in group.legs if question.legs[leg].kind == "entry"]
    from_lines = [end._replace(layer=question.layer(group.level + 1)) for end in ends if end.name == "Ghat"]
    return [ghat for ghat in (*typed, *from_lines) if isinstance(ghat, Tensor)]


def _has_odd_direction(parts: Sequence[Monomial]) -> bool:
    """A direction is a centred Gaussian, so a cumulant that is odd in it vanishes."""
    occurrences = (
        i for part in parts for factor, power in part for i in [*indices_of(((factor, 1),))] * power
    )
    return any(count % 2 for index, count in Counter(occurrences).items() if index.kind == DIRECTION)


def _vertex(question: Question, group: Group, ends: Sequence[Tensor], rule: Rule) -> Iterator[Term]:
    layer = question.layer(question.floor)
    entries = entries_in(question, group, ends)
    legs = [question.legs[leg] for leg in group.legs]
    if len(entries) == len(legs) + len(group.ends) and all(ghat.layer == layer for ghat in entries):
        if not _has_odd_direction([((ghat, 1),) for ghat in entries]):
            yield entries_tensor(entries, at_limit=group.kind == "limit")
        return
    # Only a single step has such vertices, or the first layer, whose weights' lines end on the inputs.
    neurons = [leg.neuron for leg in legs if leg.kind == "weight" and leg.neuron]
    fields = [end for end in ends if end.name == "z"]
    signals = [
        [rename(t, {LONE: j}) for t in rule.signal(z.indices[1:], layer)] for z, j in zip(fields, neurons)
    ]
    for chosen in product(*signals):
        front = joined(*(rule.weight(layer) for _ in chosen), *(Term(term.coefficient) for term in chosen))
        parts = [*(term.factors for term in chosen), *(leg.factors for leg in legs if leg.kind == "neuron")]
        parts += [((ghat, 1),) for ghat in entries]
        if question.rests_on_inputs(question.floor):
            yield from on_inputs(joined(front, Term(Fraction(1), parts[0])))
        elif not _has_odd_direction(parts):
            yield joined(front, product_of(Average("E", tuple(sorted(renamed(part, {}) for part in parts)))))


def tagged_terms(question: Question, skeleton: Skeleton, rule: Rule) -> Polynomial:
    """The product of all groups, in which each line's end is still a factor."""
    terms: Polynomial = (question.constants,)
    for number, (group, tags) in enumerate(zip(skeleton, line_tags(skeleton))):
        tags += [
            weight_tag(w) for w in group.legs if question.legs[w].kind == "weight" and group.kind != "pair"
        ]

        @cache
        def value(*ends: Tensor, number: int = number, group: Group = group) -> Polynomial:
            if group.kind == "blob":
                return _blob(question, skeleton, number, ends, rule)
            if group.kind == "pair":
                return (joined(rule.weight(question.layer(group.level + 1)), _ties(question, group)),)
            return tuple(_vertex(question, group, ends, rule))

        within_limit(len(terms))
        terms = merge(
            joined(term, factor) for term in terms for factor in value(*map(ends_of(term).get, tags))
        )
    return terms


def value_of(question: Question, tagged: Polynomial) -> Polynomial:
    """The finished algebra, with its sums and deltas carried out."""
    sums = {index for leg in question.legs for index in indices_of(leg.factors) if index.kind == SUMMED}
    terms = [
        sum_over(Term(term.coefficient, tuple(i for i in term.factors if i[0] not in ends)), sums)
        for term in tagged
        for ends in [set(ends_of(term).values())]
    ]
    return collect(terms) if terms[1:] else merge(map(contract, terms))
