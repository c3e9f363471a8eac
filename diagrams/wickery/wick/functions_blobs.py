"""Turn an average of symbolic functions into averages of fields alone, times blobs.

Neurons are independent, so the functions are partitioned into *blobs*: joint cumulants for one neuron, times
deltas that tie their neurons. Every other field either pairs off, or ends on a blob and differentiates it:
<z[i,a] F> = sum[p](G[a,p] <dF/dz[i,p]>). So a blob with m lines is a constant times m *sources* over m!,
where a source pairs with a field as z does, and never with another source.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import factorial

from wickery.algebra.arithmetic import collect, joined, within_limit
from wickery.algebra.canonical import bound_indices
from wickery.algebra.term import (
    Average,
    Factor,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    delta,
    monomial,
    product_of,
    summed,
    tensors_of,
)

SOURCE = "source of z"  # no user can type this name
# Inside an average, one neuron's functions and the blobs wait as Averages with these names.
FACTOR, BLOB = "factor", "blob"


def neuron_of(factor: Factor) -> Index:
    return next(tensors_of(((factor, 1),))).indices[0]


def _wrapped(term: Term, belongs: Callable[[Tensor], bool]) -> Term:
    """In each argument of an average, the tensors that belong in blobs become one factor for each neuron."""

    def wrap(part: Monomial) -> Monomial:
        fields: list[tuple[Factor, int]] = []
        by_neuron: dict[Index, list[tuple[Factor, int]]] = defaultdict(list)
        for factor, power in part:
            inside = isinstance(factor, Tensor) and belongs(factor)
            (by_neuron[neuron_of(factor)] if inside else fields).append((factor, power))
        return monomial(fields + [(Average(FACTOR, (tuple(same),)), 1) for same in by_neuron.values()])

    factors = (
        (
            factor._replace(parts=tuple(map(wrap, factor.parts))) if isinstance(factor, Average) else factor,
            power,
        )
        for factor, power in term.factors
    )
    return replace(term, factors=monomial(factors))


def _times(part: Monomial, factor: Factor, power: int = 1) -> Monomial:
    return monomial((*part, (factor, power)))


def _mean(parts: list[Monomial]) -> Term:
    """The cumulant of the parts, of which one may be the constant 1."""
    if not all(parts):
        return Term(Fraction(len(parts) == 1))
    return product_of(Average("<>", tuple(sorted(parts))))


def _into_blob(factor: Average, part: Monomial, others: list[Monomial]) -> Iterator[Term]:
    """The factor starts a blob, or joins one. A blob links the arguments that its factors come from."""
    yield _mean([_times(part, factor._replace(name=BLOB)), *others])
    for place, host in enumerate([*others, part]):
        merged = monomial(part + host) if place < len(others) else part
        for blob, power in host:
            if isinstance(blob, Average) and blob.name == BLOB:
                larger = Average(BLOB, tuple(sorted(blob.parts + factor.parts)))
                mean = _mean(
                    [_times(_times(merged, blob, -1), larger), *others[:place], *others[place + 1 :]]
                )
                tie = product_of(delta(neuron_of(blob), neuron_of(factor)), coefficient=power)
                yield replace(joined(mean, tie), copies=power)


def _with_lines(
    blob: Average, part: Monomial, others: list[Monomial], spare: int, unused: int
) -> Iterator[Term]:
    """The blob leaves the average, with any number of lines that the fields could take up."""
    fields = [(f, k) for some in (part, *others) for f, k in some if isinstance(f, Tensor)]
    for lines in range(spare + sum(-k if f.name == SOURCE else k for f, k in fields) + 1):
        samples = tuple(summed(unused + number, "N") for number in range(lines))
        ends = tuple((sample,) for sample in samples) if blob.parts[1:] or not lines else (samples,)
        sources = tuple((Tensor(SOURCE, (neuron_of(blob), sample)), 1) for sample in samples)
        constant = product_of(blob._replace(lines=ends), coefficient=Fraction(1, factorial(lines)))
        yield joined(constant, _mean([monomial(part + sources), *others]))


Step = Callable[[Average, Monomial, list[Monomial], Term], Iterator[Term]]


def _one_step(term: Term, name: str, step: Step) -> list[Term] | None:
    for average, _ in term.factors:
        if isinstance(average, Average) and average.name == "<>":
            for place, part in enumerate(average.parts):
                for item, _ in part:
                    if isinstance(item, Average) and item.name == name:
                        rest = replace(term, factors=_times(term.factors, average, -1))
                        others = [*average.parts[:place], *average.parts[place + 1 :]]
                        results = step(item, _times(part, item, -1), others, term)
                        return [replace(joined(rest, r), copies=term.copies * r.copies) for r in results]
    return None


def _exhaust(pending: Polynomial, name: str, step: Step) -> Polynomial:
    """Apply the step to each wrapped item called `name`, one at a time, collecting like terms in between."""
    finished: list[Term] = []
    while pending:
        results = [(term, _one_step(term, name, step)) for term in pending]
        finished += [term for term, result in results if result is None]
        within_limit(len(finished) + sum(len(result or ()) for _, result in results))
        pending = collect(new for _, result in results for new in result or ())
    return collect(finished)


def _in_blobs(polynomial: Polynomial, belongs: Callable[[Tensor], bool]) -> Polynomial:
    terms = collect(_wrapped(term, belongs) for term in polynomial)
    return _exhaust(terms, FACTOR, lambda factor, part, others, _: _into_blob(factor, part, others))


def _taken_out(polynomial: Polynomial, spare: int) -> Polynomial:
    def step(blob: Average, part: Monomial, others: list[Monomial], term: Term) -> Iterator[Term]:
        return _with_lines(blob, part, others, spare, len(bound_indices(term.factors)))

    return _exhaust(polynomial, BLOB, step)


def with_blobs(polynomial: Polynomial, spare: int) -> Polynomial:
    """`spare` is the most fields that the vertices of an action can add to an average."""
    return _taken_out(_in_blobs(polynomial, lambda tensor: bool(tensor.derivative)), spare)


def partitioned(term: Term) -> Polynomial:
    """The term with all the factors of its averages in blobs, so that no line is left to draw."""
    return _taken_out(_in_blobs((term,), lambda _: True), 0)
