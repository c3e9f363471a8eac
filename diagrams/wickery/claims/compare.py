"""Is a claim equal to an expansion?"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from wickery.algebra.arithmetic import scale
from wickery.algebra.term import Monomial, Polynomial, Term, free, tensors_of
from wickery.claims.normal_form import vanishes_for_one_input, vanishes_when_written_out
from wickery.claims.sides import Sides, gaussian_sides, network_sides, unrolled_sides
from wickery.claims.verdict import Difference, Verdict
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.network.legs import averaged
from wickery.network.tensors import is_named
from wickery.options import Options
from wickery.reading.problem import Problem, read_claim
from wickery.reading.tensors import PLAIN

# The sum may be known without its diagrams. They are traced only if there are no more than this.
TRACED = 2000


def _coefficients(polynomial: Polynomial) -> dict[Monomial, Fraction]:
    return {term.factors: term.coefficient for term in polynomial}


def _vertices(term: Term) -> tuple[str, ...]:
    """The tensors that the normal form leaves as they are."""
    return tuple(
        sorted(
            f.name
            for f, k in term.factors
            if is_named(f) and PLAIN.get(f.name, f.name) != "K"
            for _ in range(k)
        )
    )


def _differences(sides: Sides, listed: Expansion | None) -> Iterator[Difference]:
    """A slip in one diagram's factor spoils all its terms alike, and is reported once."""
    unexplained = _coefficients(sides.error)
    actual = {} if listed else _coefficients(sides.normalise(sides.expansion.total))
    behind: dict[Monomial, list[int]] = {}
    suspects = {_vertices(term) for term in sides.error}
    for number, diagram in enumerate(listed or (), 1):
        involved = tuple(t for t in diagram.terms if averaged(t) or _vertices(t) in suspects)
        own = _coefficients(sides.normalise(involved))
        for factors, coefficient in own.items():
            behind.setdefault(factors, []).append(number)
            actual[factors] = actual.get(factors, 0) + coefficient
        ratios = {unexplained.get(factors, 0) / coefficient for factors, coefficient in own.items()}
        if involved == diagram.terms and len(own) > 1 and len(ratios) == 1 and (ratio := ratios.pop()):
            lead = diagram.terms[0].coefficient if len(diagram.terms) == 1 else diagram.coefficient
            yield Difference(scale(diagram.terms, 1 / lead), lead * (1 + ratio), lead, (number,), True)
            unexplained = {factors: value for factors, value in unexplained.items() if factors not in own}
    for factors, excess in unexplained.items():
        right = actual.get(factors, Fraction(0))
        yield Difference((Term(Fraction(1), factors),), right + excess, right, tuple(behind.get(factors, ())))


def _doubt(error: Polynomial, problem: Problem) -> str:
    """Kinv[a,a] may be meant as 1/K[a,a], which it is if there is one input."""
    inverses = [tensor for term in error for tensor in tensors_of(term.factors) if tensor.name == "Kinv"]
    samples = {tensor.indices[-1] for tensor in inverses}
    samples |= {free(name) for name, over in problem.setting.free.items() if over == "N"}
    named = {index for index in samples if not index.bound}
    if problem.network and inverses and len(named) == 1 and vanishes_for_one_input(error, *named):
        return "it holds only if the data set has one input. For that, write 1/K[a,a] and no sums"
    return ""


def compare(expression: str, claim_text: str, options: Options) -> Verdict:
    options = replace(options, perms=False, algebra=None)
    problem = options.read(expression)
    claim = read_claim(claim_text, problem)
    kind = unrolled_sides if options.unroll else network_sides if problem.network else gaussian_sides
    sides = kind(problem, claim, options)
    error = sides.error
    notes = [sides.scope]
    if not error or vanishes_when_written_out(error, claim.setting):
        return Verdict(claim.question, (), tuple(notes), sides.expansion)
    if doubt := sides.doubt or _doubt(error, problem):
        raise WickeryError(f"Cannot decide whether the claim is right: {doubt}.")
    listed: Expansion | None = sides.expansion
    if kind is not network_sides:
        try:
            listed = replace(options, limit=options.limit or TRACED).expand(problem)
            _ = listed.diagrams
        except WickeryError:
            listed = None
            notes.append(
                "There are too many diagrams to say which lie behind each term. --limit allows more."
            )
    if stray := [name for name in claim.setting.free if name not in problem.setting.free]:
        notes.append(
            f"The question has no index {' or '.join(stray)}. Nothing is summed unless you write sum[...](...)."
        )
    return Verdict(claim.question, tuple(_differences(sides, listed)), tuple(notes), sides.expansion)
