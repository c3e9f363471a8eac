"""An expansion as JSON. It is written piece by piece, so that a long listing is never held whole."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from wickery.algebra.canonical import bound_indices
from wickery.algebra.grouped import Grouped, grouped, grouped_latex, grouped_sympy_text, grouped_text
from wickery.algebra.presentation import index_names
from wickery.algebra.symbolic import sympy_text
from wickery.algebra.term import Index, Polynomial, indices_of
from wickery.algebra.text import factor_text
from wickery.diagram import Diagram, Line, Node, Shape
from wickery.expansion import Expansion
from wickery.listing import Detail, sum_groups

# A sum with more terms than this keeps its relabellings grouped, and one with more diagrams its terms apart.
_WRITTEN_OUT = 2000
_SUM_KEYS = "total", "algebra", "latex"


@lru_cache(maxsize=1 << 6)
def _indices(nodes: tuple[Node, ...]) -> tuple[Index, ...]:
    return tuple(dict.fromkeys(index for node in nodes for index in indices_of(node.factors)))


@lru_cache(maxsize=1 << 4)
def _describer(indices: tuple[Index, ...]) -> Callable[[Node | Line], str]:
    """Diagrams of one product have the same indices and nodes, and share many of their lines."""
    names = index_names(indices)

    @lru_cache(maxsize=1 << 12, typed=True)
    def described(item: Node | Line) -> str:
        factors = [factor_text(f, names) + f"^{power}" * (power != 1) for f, power in item.factors]
        return json.dumps({**item._asdict(), "factors": factors})

    return described


def _graph(shape: Shape) -> str:
    on_lines = indices_of(tuple(item for line in shape.lines for item in line.factors))
    described = _describer(tuple(dict.fromkeys([*_indices(shape.nodes), *on_lines])))
    nodes, lines = (", ".join(map(described, items)) for items in (shape.nodes, shape.lines))
    return f'{{"family": "{shape.family}", "nodes": [{nodes}], "lines": [{lines}]}}'


def _row(diagram: Diagram) -> dict[str, Any]:
    return {
        "order": diagram.order,
        "multiplicity": diagram.multiplicity,
        "symmetry": diagram.symmetry,
        "perms": diagram.perms,
        "coefficient": str(diagram.coefficient),
        "n_power": diagram.n_power,
        "algebra": diagram.algebra,
        "latex": diagram.latex,
    }


def _spelled(groups: list[Grouped]) -> tuple[str, str, str]:
    return grouped_sympy_text(groups), " ".join(grouped_text(groups)), " ".join(grouped_latex(groups))


def _whole_sum(expansion: Expansion) -> dict[str, str]:
    small = expansion.relabellings.size == 1 or (
        sum(d.perms * len(d.terms) for d in expansion.diagrams) <= _WRITTEN_OUT
    )
    return dict(zip(_SUM_KEYS, _spelled(sum_groups(expansion, written_out=small))))


def _added(terms: list[str]) -> str:
    first, *others = [term for term in terms if term != "0"] or ["0"]
    return first + "".join(f" - {term[1:].lstrip()}" if term[0] == "-" else f" + {term}" for term in others)


def _head(expansion: Expansion) -> dict[str, Any]:
    return {"question": expansion.question, "notes": list(expansion.notes)}


def _tally(expansion: Expansion) -> dict[str, Any]:
    orders = [{"order": k, "diagrams": count, "weight": str(weight)} for k, count, weight in expansion.orders]
    return {"leading": expansion.leading, "orders": orders}


def _with_diagrams(expansion: Expansion) -> Iterator[str]:
    stream = iter(expansion)
    first = tuple(islice(stream, _WRITTEN_OUT + 1))  # so that a refusal comes before any output
    long = len(first) > _WRITTEN_OUT
    if not long:
        expansion = replace(expansion, stream=first.__iter__, count=None)
    head = _head(expansion) | _tally(expansion) | ({} if long else _whole_sum(expansion))
    yield json.dumps(head)[:-1] + ', "diagrams": ['
    plain: list[tuple[Polynomial, int]] = []
    apart: list[tuple[str, str, str]] = []
    for number, diagram in enumerate(chain(first, stream)):
        row = _row(diagram)
        yield f'{", " * bool(number)}{json.dumps(row)[:-1]}, "graph": {_graph(diagram.shape)}}}'
        # Terms with sums rarely merge, and their canonical forms would cost more than all the rest.
        if long and diagram.perms > 1:
            apart.append(_spelled(grouped([(diagram.terms, diagram.perms)], expansion.relabellings)))
        elif long and any(bound_indices(term.factors) for term in diagram.terms):
            apart.append((sympy_text(diagram.terms), row["algebra"], row["latex"]))
        elif long:
            plain.append((diagram.terms, 1))
    sums = zip(_spelled(grouped(plain, expansion.relabellings)), *apart)
    yield "], " + json.dumps(dict(zip(_SUM_KEYS, map(_added, map(list, sums)))))[1:] if long else "]}"


def json_pieces(expansion: Expansion, detail: Detail = "all") -> Iterator[str]:
    if detail == "all":
        yield from _with_diagrams(expansion)
    else:
        yield json.dumps(_head(expansion) | (_tally if detail == "summary" else _whole_sum)(expansion))


def expansion_json(expansion: Expansion) -> dict[str, Any]:
    return dict(json.loads("".join(json_pieces(expansion))))
