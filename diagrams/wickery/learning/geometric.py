"""The sums over time in a history, as algebra, in the eigenbasis of the training kernel.

A free error decays by r = 1 - eta h a step. For any set of errors, with q the product of their r,

    eta sum_{s<t} q^s = X (1 - q^t)        eta sum_{s<t} r_d^(t-1-s) q^s = Y

These define X_I, X_II, X_III and Y_I, Y_II, Y_III for one, two and three errors, and decay is r^t.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wickery.algebra.arithmetic import joined, merge, scale
from wickery.algebra.term import Polynomial, Tensor, Term, free, product_of
from wickery.learning.histories import History, Rooted

ERRORS = tuple(map(free, "abc"))
CARRIER = free("d")  # the training error through which a change reaches the watched output

Series = list[tuple[frozenset[int], Term]]  # each term times r^s for the errors in its set


class Projector(NamedTuple):
    """`lag` is for what the training set has not yet passed on. It has the index d first."""

    value: Polynomial
    lag: Polynomial


def geometric_sum(errors: Sequence[int] | frozenset[int]) -> Tensor:
    indices = tuple(ERRORS[a] for a in sorted(errors))
    return Tensor(f"X_{'I' * len(indices)}", indices, f"({'.' * len(indices)})")


def _lagging_sum(errors: frozenset[int]) -> Tensor:
    return Tensor(f"Y_{'I' * len(errors)}", (CARRIER, *geometric_sum(errors).indices))


def _summed(force: Series) -> Series:
    return [
        (left, joined(term, product_of(geometric_sum(errors), coefficient=sign)))
        for errors, term in force
        for left, sign in ((frozenset[int](), 1), (errors, -1))
    ]


def _force(history: History) -> Series:
    """The history's share of the output's change in step s, over eta."""
    (latest, *earlier), start = history.events, Term(history.coefficient)
    before = (
        _summed(_force(history._replace(events=tuple(earlier)))) if earlier else [(frozenset[int](), start)]
    )
    spare = product_of(*[Tensor("eta")] * (len(latest.new) - 1))
    return [(errors.union(latest.new), joined(term, spare)) for errors, term in before]


def projector(rooted: Rooted, method: str, steps: int | str | None) -> Projector:
    """At convergence if `steps` is None, and else after that many, which may be a name."""
    if steps == 0:
        return Projector((), ())
    if method == "newton":
        # No free error outlives the first step, in which each is divided by eta h.
        inverses = product_of(*(geometric_sum([a]) for a in range(rooted.errors)))
        value = merge(
            t for h in rooted.histories if len(h.events) == 1 for t in scale([inverses], h.coefficient)
        )
        return Projector(value, value if steps == 1 else ())
    force = [item for history in rooted.histories for item in _force(history)]
    if method == "flow":
        force = [(errors, term) for errors, term in force if Tensor("eta") not in dict(term.factors)]
    if steps is None:
        return Projector(merge(term for errors, term in _summed(force) if not errors), ())
    return Projector(
        merge(
            joined(term, product_of(*(Tensor("decay", (ERRORS[a],)) for a in errors)))
            for errors, term in _summed(force)
        ),
        merge(joined(term, product_of(_lagging_sum(errors))) for errors, term in force),
    )


def definitions(method: str, steps: int | str | None) -> dict[str, str]:
    """What each symbol in the projectors stands for, in terms of the eigenvalues h."""
    t = f"eta {steps}" if method == "flow" and isinstance(steps, int) else steps
    sums, lags = {}, {}
    for rank in range(1, 2 if method == "newton" else len(ERRORS) + 1):
        names = [index.name for index in ERRORS[:rank]]
        label, indices = "I" * rank, ",".join(names)
        speed = " + ".join(f"h[{a}]" for a in names)
        q = " ".join(f"(1 - eta h[{a}])" for a in names)
        if method == "gd":
            sums[f"X_{label}[{indices}]"] = f"eta/(1 - {q})" if rank > 1 else f"1/{speed}"
            lags[f"Y_{label}[d,{indices}]"] = (
                f"eta ({_decays('d')} - {_decays(names)})/((1 - eta h[d]) - {q})"
            )
        else:
            sums[f"X_{label}[{indices}]"] = f"1/({speed})" if rank > 1 else f"1/{speed}"
            lags[f"Y_{label}[d,{indices}]"] = f"({_decays('d')} - {_decays(names)})/({speed} - h[d])"
    if steps is None or method == "newton":
        return sums
    return sums | {"decay[a]": f"(1 - eta h[a])^{t}" if method == "gd" else f"exp(-h[a] {t})"} | lags


def _decays(names: Sequence[str]) -> str:
    return " ".join(f"decay[{a}]" for a in names)
