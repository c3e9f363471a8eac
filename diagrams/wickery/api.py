"""The three questions that are answered in algebra. Their keywords are the fields of `Options`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from wickery.expansion import Expansion
from wickery.options import Options
from wickery.reading.problem import cautions

if TYPE_CHECKING:
    from wickery.claims.verdict import Verdict


def expand(expression: str, **options: Any) -> Expansion:
    """The diagrams of a Gaussian or a network average, each with its factors and algebra, and their sum.

    For a Gaussian average the options are `gaussian`, `action` and `vertices`. For a network they are `order`,
    `algebra`, `by_layer`, `depth`, `cw`, `cb`, `lambda_w` and `lambda_b`, and `unroll` with `activation` and
    `inputs`. Both take `perms` and `limit`.

    >>> expand("<sum[i](z[i,a]^2)^3>").algebra
    '(n^3 + 6 n^2 + 8 n) G[a,a]^3'
    >>> expand("Cov[z[0,a]^2, z[1,b]^2]").algebra
    'V[a,a,b,b]/n'
    """
    chosen = Options(**options)
    problem = chosen.read(expression)
    expansion = chosen.expand(problem)
    return replace(expansion, notes=(*expansion.notes, *cautions(problem)))


def recursion(name: str, **options: Any) -> Expansion:
    """Layer l+1 of a tensor, or of a cumulant of entries of Ghat, in terms of layer l.

    It takes the network options of `expand`. Relabellings are grouped unless `perms` is False.

    >>> recursion("K").algebra
    'Cb + CW <sigma[a] sigma[b]>'
    >>> [diagram.perms for diagram in recursion("V6")]
    [1, 3, 1, 3]
    """
    from wickery.network.recursions import one_layer_up

    chosen = Options(**{"perms": True, **options})
    question, starts = one_layer_up(name, distinct=chosen.algebra != "one-input")
    return chosen.expand(chosen.read(question), starts)


def check(expression: str, claim: str, **options: Any) -> Verdict:
    """Is the claim equal to the expansion? The verdict is true if so, and else tells which terms differ.

    It takes the options of `expand`, and raises WickeryError where it cannot decide.

    >>> print(*check("<z[a]^4>", "2 G[a,a]^2").differences)
    the G[a,a]^2 term: you have 2, it is 3
    """
    from wickery.claims.compare import compare

    return compare(expression, claim, Options(**options))
