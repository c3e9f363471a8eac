"""The trained output in terms of the initial kernels: the solved dynamics, free plus interacting."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wickery.algebra.arithmetic import joined, scale
from wickery.algebra.latex import latex
from wickery.algebra.substitution import rename
from wickery.algebra.term import Index, Polynomial, Tensor, Term, free, product_of, summed
from wickery.algebra.text import text
from wickery.diagram import Diagram, Node
from wickery.errors import WickeryError, nearest
from wickery.expansion import Expansion
from wickery.learning.algorithm import METHODS, Algorithm
from wickery.learning.geometric import CARRIER, ERRORS, definitions, geometric_sum, projector
from wickery.learning.histories import WATCHED, Rooted, rooted_kernels
from wickery.learning.trees import symmetry_of, tree_shape
from wickery.reading.kernels import KERNELS

if TYPE_CHECKING:
    import sympy
    from numpy.typing import ArrayLike

    from wickery.learning.model import Solution
    from wickery.numeric.formula import Floats
    from wickery.numeric.network import Network

# In a picture, the watched output less its regression from the training set.
RESIDUAL = free("xbar")
OWN_NTK = "Hhat"  # with two indices, H would be its mean
START = (product_of(Tensor("z", (WATCHED,))),)
_SUMS = {index: summed(number, "M") for number, index in enumerate((*ERRORS, CARRIER))}


@dataclass(frozen=True, kw_only=True, repr=False)
class Projectors(Expansion):
    """The output z[x] after training. Each diagram is one of `formulas` with its kernel and errors."""

    method: str
    eta: float | None
    steps: int | str | None
    formulas: dict[Tensor, Polynomial] = field(repr=False)  # each projector, in the symbols of `definitions`

    @cached_property
    def definitions(self) -> dict[str, str]:
        return definitions(self.method, self.steps)

    def formula(self, name: str) -> sympy.Expr:
        """One projector, or X_I, X_II or X_III, in the symbols h_a, h_b, h_c, h_d, eta and the steps."""
        from wickery.learning.closed_form import closed_form

        sums = [geometric_sum(range(rank)) for rank in range(1, len(ERRORS) + 1)]
        known = {tensor.name: terms for tensor, terms in self.formulas.items()}
        known |= {x.name: (product_of(x),) for x in (sums[:1] if self.method == "newton" else sums)}
        if name not in known:
            raise WickeryError(f"There is no projector {name}.", fix=nearest(name, list(known)))
        return closed_form(known[name], self.method, self.steps)

    def arrays(self, ntk: ArrayLike | Network) -> dict[str, Floats]:
        """For a training kernel or a network's Theta: eigenvalues `h`, `vectors`, and projectors in those."""
        from wickery.learning.model import projector_arrays

        return projector_arrays(ntk, self._algorithm())

    def apply(self, z: ArrayLike, targets: ArrayLike, **kernels: ArrayLike) -> Solution:
        """One model's outputs after training, from its initial outputs and its H, dH, ddIH and ddIIH.

        The first samples of `z` are the training set, one for each target. A kernel that is left out is zero.
        """
        from wickery.learning.model import trained_outputs

        return trained_outputs(z, targets, kernels, self._algorithm())

    def lines(self, as_latex: bool = False) -> list[str]:
        """The trained output, then each projector, then what their symbols stand for."""
        show = latex if as_latex else text
        first, *rest = (show(diagram.terms) for diagram in self)
        return [
            self.question_latex({}) if as_latex else self.question,
            "",
            f"= {first}",
            *(f"  - {row[1:].lstrip()}" if row.startswith("-") else f"  + {row}" for row in rest),
            "",
            *(f"{show((product_of(symbol),))} = {show(terms)}" for symbol, terms in self.formulas.items()),
            "",
            *(f"{symbol} = {meaning}" for symbol, meaning in self.definitions.items()),
            "",
            *self.notes,
        ]

    def to_json(self) -> dict[str, Any]:
        """What the projectors add to the JSON of an expansion."""
        found = {
            symbol.name: {
                "indices": [index.name for index in symbol.indices],
                "algebra": text(terms),
                "latex": latex(terms),
                "value": str(self.formula(symbol.name)),
            }
            for symbol, terms in self.formulas.items()
        }
        return {
            "method": self.method,
            "steps": self.steps,
            "projectors": found,
            "definitions": self.definitions,
        }

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _algorithm(self) -> Algorithm:
        if isinstance(self.steps, str):
            raise WickeryError(f"Arrays need a number of steps, not the name {self.steps}.")
        return Algorithm(self.method, self.eta, self.steps)


def _with_errors(rooted: Rooted, root: Index) -> Term:
    errors = ERRORS[: rooted.errors]
    name = OWN_NTK if rooted.errors == 1 else rooted.kernel
    kernel = Tensor(name, (*errors[: rooted.root], root, *errors[rooted.root :]))
    return product_of(kernel, *(Tensor("eps", (a,)) for a in errors))


def _diagram(rooted: Rooted, root: Index, front: Term, terms: list[Term]) -> Diagram:
    slots = KERNELS[rooted.kernel]
    nodes = [Node("error", ((Tensor("eps", (a,)), 1),)) for a in ERRORS[: rooted.errors]]
    nodes.insert(0, Node("output", ((Tensor("z", (root,)), 1),)))
    directions = [slots[rooted.root], *slots[: rooted.root], *slots[rooted.root + 1 :]]
    shape = tree_shape(nodes, directions, front)
    summed_terms = tuple(rename(joined(front, term), _SUMS) for term in terms)
    symmetry = symmetry_of(directions)
    return Diagram(rooted.errors, 1, symmetry, 1, front.coefficient, 0, lambda: shape, lambda: summed_terms)


def _diagrams(formulas: dict[Tensor, Polynomial]) -> Iterator[Diagram]:
    yield Diagram(
        0,
        1,
        1,
        1,
        Fraction(1),
        0,
        lambda: tree_shape([Node("output", START[0].factors)], [], product_of()),
        lambda: START,
    )
    regression = product_of(Tensor(OWN_NTK, (WATCHED, CARRIER)), Tensor("X_I", (CARRIER,), "(.)"))
    for rooted in rooted_kernels():
        here, carried = _with_errors(rooted, WATCHED), _with_errors(rooted, CARRIER)
        value, lag = _symbols(rooted)
        if rooted.errors == 1 and formulas[value]:
            front = formulas[value][0] if len(formulas[value]) == 1 else product_of(value)
            yield _diagram(rooted, WATCHED, front, [here])
        elif formulas[value]:
            yield _diagram(
                rooted, RESIDUAL, product_of(value), [here, *scale([joined(regression, carried)], -1)]
            )
        if formulas.get(lag):
            yield _diagram(rooted, CARRIER, joined(regression, product_of(lag)), [carried])


def _symbols(rooted: Rooted) -> tuple[Tensor, Tensor]:
    errors = ERRORS[: rooted.errors]
    return Tensor(rooted.name, errors), Tensor(rooted.lag_name, (CARRIER, *errors))


def projectors(method: str = "gd", eta: float | None = None, steps: int | str | None = None) -> Projectors:
    """The trained output in terms of the initial kernels, at convergence or after `steps` (or "t").

    `method` is "gd", "flow" or "newton". The algebra keeps eta as a symbol, and the arrays use its value.

    >>> projectors("newton").formula("Z_IB")
    -1/(6*h_a*h_b*h_c)
    """
    if isinstance(steps, str) and not (len(steps) == 1 and steps in "stuTS"):
        raise WickeryError(
            f"The number of steps cannot be {steps[:40]}.",
            fix="Give a whole number, or t to keep it a symbol.",
        )
    Algorithm(method, eta, None if isinstance(steps, str) else steps)
    formulas: dict[Tensor, Polynomial] = {}
    for rooted in rooted_kernels():
        (value, lag), solved = _symbols(rooted), projector(rooted, method, steps)
        formulas[value] = solved.value
        if steps is not None and rooted.errors > 1:
            formulas[lag] = solved.lag
    when = "at convergence" if steps is None else f"after {steps} step{'s' * (steps != 1)}"
    if method == "flow" and steps is not None:
        when = f"at the time {'eta ' * isinstance(steps, int)}{steps}"
    notes = (
        f"By {METHODS[method]} on the squared loss, {when}, to first order in dH, ddIH and ddIIH.",
        "Each index is a neuron with a sample. Summed ones run over the M eigenvectors of the NTK Hhat on "
        "the training set, with eigenvalues h, and eps = z - y. All are taken at initialisation.",
        "In a picture, xbar is the kernel at x less its regression from the training set.",
        *["Two steps or more are meant."] * (method == "newton" and isinstance(steps, str)),
    )
    time = r"\infty" if steps is None else rf"{steps}\eta" if "eta" in when else steps
    return Projectors(
        f"z[x] {when}",
        lambda symbols: f"{latex(START, symbols=symbols)}({time})",
        lambda: _diagrams(formulas),
        add_up=lambda: tuple(term for diagram in _diagrams(formulas) for term in diagram.terms),
        notes=notes,
        remainder="O(1/n^{2})",
        method=method,
        eta=eta,
        steps=steps,
        formulas=formulas,
    )
