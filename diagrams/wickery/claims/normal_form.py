"""A form in which sums are equal exactly when their terms are, and the cases in which that is not certain."""

from collections import Counter
from itertools import product
from math import prod

from wickery.algebra.arithmetic import collect, joined, within_limit
from wickery.algebra.calculus import without
from wickery.algebra.substitution import contract, rename
from wickery.algebra.term import (
    SUMMED,
    Index,
    Polynomial,
    Tensor,
    Term,
    delta,
    fixed,
    free,
    indices_of,
    product_of,
)
from wickery.network.averages import normal
from wickery.reading.vocabulary import Setting


def _cancelled(term: Term) -> Term:
    """Kinv and K, summed over an index that nothing else has, leave a delta."""
    uses = Counter(i for item in term.factors for i in indices_of((item,)) for _ in range(abs(item[1])))
    kernels = [
        (k, f)
        for k, (f, power) in enumerate(term.factors)
        if isinstance(f, Tensor) and f.pattern == "(..)" and power > 0
    ]
    for (one, inverse), (other, kernel) in product(kernels, repeat=2):
        if (inverse.name, kernel.name, inverse.layer) == ("Kinv", "K", kernel.layer):
            for shared in sorted(set(inverse.indices) & set(kernel.indices)):
                if shared.kind == SUMMED and shared.name == "N" and uses[shared] == 2:
                    ends = (i for i in inverse.indices + kernel.indices if i != shared)
                    rest = without(without(term.factors, max(one, other)), min(one, other))
                    return _cancelled(
                        contract(joined(Term(term.coefficient, rest), product_of(delta(*ends))))
                    )
    return term


def simplified(polynomial: Polynomial, network: bool) -> Polynomial:
    """With one-neuron averages in their normal form, and inverse kernels cancelled."""
    return normal(polynomial, "K", _cancelled) if network else normal(polynomial, "G")


def _values(indices: list[Index], sizes: list[int]) -> list[dict[Index, Index]]:
    within_limit(prod(sizes))
    return [dict(zip(indices, map(fixed, values))) for values in product(*map(range, sizes))]


def vanishes_when_written_out(polynomial: Polynomial, setting: Setting) -> bool:
    """Over a range of a few values, terms that look different can be equal: sum[i:2](A[i]) is A[0] + A[1]."""
    terms: list[Term] = []
    for term in polynomial:
        short = sorted({i for i in indices_of(term.factors) if i.kind == SUMMED and i.name.isdigit()})
        terms += (rename(term, values) for values in _values(short, [int(index.name) for index in short]))
        within_limit(len(terms))
    named = {free(name): int(over) for name, over in setting.free.items() if over.isdigit()}
    if not named and terms == list(polynomial):
        return False
    choices = _values(list(named), list(named.values()))
    within_limit(len(choices) * len(terms))
    return not any(collect(rename(term, values) for term in terms) for values in choices)


def vanishes_for_one_input(polynomial: Polynomial, sample: Index) -> bool:
    """Whether it is zero if the data set has that sample alone, so that Kinv is 1/K."""
    terms = []
    for term in polynomial:
        term = rename(
            term, {i: sample for i in indices_of(term.factors) if i.kind == SUMMED and i.name == "N"}
        )
        factors = [
            (factor._replace(name="K"), -power) if factor.name == "Kinv" else (factor, power)
            for factor, power in term.factors
            if factor.name != "N"
        ]
        terms.append(joined(Term(term.coefficient, tuple(factors))))
    return not collect(terms)
