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
from functools import partial
from math import factorial

from wickery.algebra.arithmetic import collect, joined
from wickery.algebra.canonical import bound_indices
from wickery.algebra.term import (
    FIXED,
    SUMMED,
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
from wickery.errors import WickeryError

MAX_STEPS = 20_000
SOURCE = "source of z"  # no user can type this name
# Inside an average, one neuron's functions and the blobs wait as Averages with these names.
FACTOR, BLOB = "waiting factor", "waiting blob"
# Deltas wait under this name. Carrying them out would favour one free index, and spoil --perms.
TIE = "waiting delta"

# From an item, the rest of its argument, the other arguments, and the first number that no sum has.
Step = Callable[[Average, Monomial, list[Monomial], int], Iterator[Term]]


def neurons_of(factor: Factor) -> list[Index]:
    return sorted({tensor.indices[0] for tensor in tensors_of(((factor, 1),))})


def _called(term: Term, old: str, new: str) -> Term:
    factors = ((f._replace(name=new) if f.name == old else f, power) for f, power in term.factors)
    return replace(term, factors=monomial(factors))


def _wrapped(term: Term, belongs: Callable[[Tensor], bool]) -> Term:
    """In each argument of an average, the tensors that belong in blobs become one factor for each neuron."""

    def wrap(part: Monomial) -> Monomial:
        fields: list[tuple[Factor, int]] = []
        by_neuron: dict[Index, list[tuple[Factor, int]]] = defaultdict(list)
        for factor, power in part:
            if isinstance(factor, Tensor) and belongs(factor):
                by_neuron[factor.indices[0]].append((factor, power))
            else:
                fields.append((factor, power))
        return monomial(fields + [(Average(FACTOR, (tuple(same),)), 1) for same in by_neuron.values()])

    def of(factor: Factor) -> Factor:
        return Average("<>", tuple(map(wrap, factor.parts))) if isinstance(factor, Average) else factor

    return replace(term, factors=monomial((of(factor), power) for factor, power in term.factors))


def _times(part: Monomial, factor: Factor, power: int = 1) -> Monomial:
    return monomial((*part, (factor, power)))


def _mean(*parts: Monomial) -> Term:
    """The cumulant of the parts, of which one may be the constant 1."""
    if not all(parts):
        return Term(Fraction(len(parts) == 1))
    return product_of(Average("<>", tuple(sorted(parts))))


def _into_blob(factor: Average, part: Monomial, others: list[Monomial], _: int) -> Iterator[Term]:
    """The factor starts a blob, or joins one. A blob links the arguments that its factors come from."""
    yield _mean(_times(part, factor._replace(name=BLOB)), *others)
    for place, host in enumerate([*others, part]):
        merged = monomial(part + host) if place < len(others) else part
        for blob, power in host:
            if isinstance(blob, Average) and blob.name == BLOB:
                larger = Average(BLOB, tuple(sorted(blob.parts + factor.parts)))
                if sum(neuron.kind == FIXED for neuron in neurons_of(larger)) < 2:
                    grown = _times(_times(merged, blob, -1), larger)
                    mean = _mean(grown, *others[:place], *others[place + 1 :])
                    yield Term(mean.coefficient * power, mean.factors, copies=power)


def _with_lines(
    spare: int, blob: Average, part: Monomial, others: list[Monomial], unused: int
) -> Iterator[Term]:
    """The blob leaves the average, with any number of lines that the fields could take up."""
    neuron, *more = neurons = neurons_of(blob)
    ties = []
    if more:
        # One new index stands for them all, so that none is favoured.
        neuron = summed(unused, next((i.name for i in neurons if i.kind == SUMMED or i.pending), "n"))
        ties = [delta(neuron, own)._replace(name=TIE) for own in neurons]
    fields = [(f, k) for some in (part, *others) for f, k in some if isinstance(f, Tensor)]
    own_samples = {index for tensor in tensors_of(((blob, 1),)) for index in tensor.indices[1:]}
    several = len(own_samples) > 1
    for lines in range(spare + sum(-k if f.name == SOURCE else k for f, k in fields) + 1):
        # On a blob of one sample, all lines end on that one, and equal sources are quick to contract.
        samples = tuple(summed(unused + 1 + number * several, "N") for number in range(lines))
        only = [delta(own, samples[0])._replace(name=TIE) for own in own_samples if lines and not several]
        ends = tuple(zip(samples)) if blob.parts[1:] or not lines else (samples,)
        sources = tuple((Tensor(SOURCE, (neuron, end)), 1) for end in samples)
        constant = product_of(
            blob._replace(lines=ends), *ties, *only, coefficient=Fraction(1, factorial(lines))
        )
        yield joined(constant, _mean(monomial(part + sources), *others))


def _one_step(term: Term, name: str, step: Step) -> list[Term] | None:
    averages = (f for f, _ in term.factors if isinstance(f, Average) and f.name == "<>")
    for average in averages:
        for place, part in enumerate(average.parts):
            for item in (f for f, _ in part if isinstance(f, Average) and f.name == name):
                rest = replace(term, factors=_times(term.factors, average, -1))
                others = [*average.parts[:place], *average.parts[place + 1 :]]
                results = step(item, _times(part, item, -1), others, len(bound_indices(term.factors)))
                return [replace(joined(rest, new), copies=term.copies * new.copies) for new in results]
    return None


def _exhaust(pending: Polynomial, name: str, step: Step) -> Polynomial:
    """Apply the step to each wrapped item called `name`, one at a time, collecting like terms in between."""
    finished: list[Term] = []
    steps = 0
    while pending:
        results = [(term, _one_step(term, name, step)) for term in pending]
        finished += [term for term, result in results if result is None]
        steps += sum(len(result or ()) for _, result in results)
        if steps > MAX_STEPS:
            raise WickeryError(
                f"Sorting these functions by neuron takes more than {MAX_STEPS:,} steps.",
                fix="Use fewer functions or --vertices, or number their neurons, as in f(z[0,a]).",
            )
        pending = collect(new for _, result in results for new in result or ())
    return collect(finished)


def with_blobs(polynomial: Polynomial, belongs: Callable[[Tensor], bool], spare: int = 0) -> Polynomial:
    """`spare` is the most fields that the vertices of an action can add to an average."""
    terms = collect(_wrapped(_called(term, "delta", TIE), belongs) for term in polynomial)
    terms = _exhaust(_exhaust(terms, FACTOR, _into_blob), BLOB, partial(_with_lines, spare))
    return tuple(_called(term, TIE, "delta") for term in terms)
