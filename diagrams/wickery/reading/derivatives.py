"""diff and grad."""

from collections.abc import Iterator

from wickery.algebra.arithmetic import collect, joined, within_limit
from wickery.algebra.calculus import (
    chain_rule,
    differentiate,
    expanded,
    is_preactivation,
    leibniz,
    with_one_line,
)
from wickery.algebra.term import (
    Average,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    product_of,
    tensors_of,
)
from wickery.errors import WickeryError
from wickery.notation.syntax import (
    Operator,
    Syntax,
    flat,
)
from wickery.reading.binding import open_directions
from wickery.reading.kernels import entry, sides
from wickery.reading.names import open_direction
from wickery.reading.vocabulary import Setting, is_random

Lines = tuple[tuple[Index, ...], ...]


def differentiated(terms: Polynomial, lines: Lines, node: Syntax, setting: Setting) -> Polynomial:
    random = [f for term in terms for f, _ in term.factors if isinstance(f, Tensor) and is_random(f, setting)]
    if (
        not all(f.derivative or is_preactivation(f) for f in random)
        or len({(f.indices[0], f.layer) for f in random}) > 1
    ):
        raise WickeryError(
            "diff acts on one neuron's z and functions of them.",
            node.place,
            "Write <diff[p,q](sigma[a] sigma[b])>.",
        )
    for sample in (index for line in lines for index in line):
        within_limit(len(terms))
        terms = collect(derived for term in terms for derived in differentiate(term, sample))
    return terms


def with_lines(terms: Polynomial, lines: Lines, node: Syntax, setting: Setting) -> Polynomial:
    """Each line differentiates the one average in a term. Only a network's problem keeps them undone."""
    results: list[Term] = []
    for term in terms:
        front = Term(term.coefficient, tuple(item for item in term.factors if isinstance(item[0], Tensor)))
        match [item for item in term.factors if isinstance(item[0], Average)]:
            case []:
                continue
            case [(Average("<>", parts, before), 1)] if _is_one_neuron(parts):
                average = with_one_line(Average("<>", parts, before + lines))
            case _:
                raise WickeryError(
                    "diff with its indices in round brackets acts on one average of one neuron.",
                    node.place,
                    "Write diff[(p,q),(r,s)](<sigma[a]; sigma[b]>).",
                )
        results += (
            joined(front, t) for t in ((product_of(average),) if setting.network else expanded(average))
        )
    return collect(results)


def _is_one_neuron(parts: tuple[Monomial, ...]) -> bool:
    tensors = [tensor for part in parts for tensor in tensors_of(part)]
    return (
        all(t.derivative or is_preactivation(t) for t in tensors)
        and len({t.indices[0] for t in tensors}) == 1
    )


def along_directions(terms: Polynomial, node: Operator, setting: Setting) -> Polynomial:
    if not setting.network:
        raise WickeryError(
            "grad belongs in a network's average.", node.place, "Write E[...] in place of <...>."
        )

    def rule(tensor: Tensor, along: Index) -> Iterator[Term]:
        if tensor.name in ("W", "b", "eps"):
            raise WickeryError(
                f"grad acts on z, sigma, functions and kernels, not on {tensor.name}.", node.place
            )
        if tensor.name == "Ghat":
            first, second = sides(tensor)
            yield product_of(entry((*first, along), second, tensor.layer))
            yield product_of(entry(first, (*second, along), tensor.layer))
        yield from chain_rule(tensor, along)

    for slot in flat(node.slots):
        along = open_direction(slot.name)
        if any(along in open_directions(term.factors) for term in terms):
            raise WickeryError(
                f"The direction {slot.name} occurs twice on one factor.",
                slot.place,
                "Each direction occurs twice in its product, on different factors.",
            )
        within_limit(20 * len(terms))
        terms = collect(derived for term in terms for derived in leibniz(term, lambda t: rule(t, along)))  # noqa: B023
    return terms
