"""From what a user typed to a problem for the engines."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from wickery.algebra.term import LONE, Average, Index, Polynomial, free, tensors_of
from wickery.errors import WickeryError
from wickery.notation.parser import parse, parse_equation
from wickery.notation.spelling import spell, spell_latex
from wickery.notation.symbols import Symbols
from wickery.notation.syntax import Bracket, Name, Syntax, walk
from wickery.reading.binding import paired
from wickery.reading.declarations import Covariance as Covariance
from wickery.reading.declarations import covariances, declaration, with_fields
from wickery.reading.elaborate import Scope, value
from wickery.reading.ranges import Ranges, infer
from wickery.reading.traces import scalars_in, without_traces
from wickery.reading.vocabulary import Setting, learn


class Problem(NamedTuple):
    """Each average is one factor, with only random factors inside. Its constants and sums stand outside."""

    polynomial: Polynomial
    question: str  # as it was understood
    question_latex: Callable[[Symbols], str]  # given the user's own symbols
    setting: Setting
    covariances: tuple[Covariance, ...] = ()
    action: Polynomial = ()

    @property
    def network(self) -> bool:
        return self.setting.network

    @property
    def free(self) -> tuple[Index, ...]:
        """In the order they were typed."""
        return tuple(map(free, self.setting.free))


def _about_a_network(root: Syntax) -> Syntax | None:
    """What makes it so: an average over weights, a layer, or the lack of any Gaussian average."""
    nodes = list(walk(root))
    for node in nodes:
        if isinstance(node, Bracket) and node.name != "<>" or isinstance(node, Name) and node.layer:
            return node
    return None if any(isinstance(node, Bracket) or node == Name("logZ") for node in nodes) else root


def _terms(node: Syntax, setting: Setting, ranges: Ranges, averaged: bool = False) -> Polynomial:
    return paired(value(node, Scope(setting, ranges, averaged)), node, least=2)


def _network(root: Syntax, by_layer: bool, depth: int | None, averaged: bool) -> Problem:
    layers = [node.layer for node in walk(root) if isinstance(node, Name)]
    numbered = depth is not None or any(layer.lstrip("-").isdigit() and layer != "0" for layer in layers)
    node = without_traces(root, {"n", "N", *scalars_in(root)})
    for part in walk(node):
        if part == Name("logZ"):
            raise WickeryError("logZ belongs to a Gaussian problem with an --action.", part.place)
    ranges, setting = infer([node], learn([node], Setting(True, by_layer, depth, numbered=numbered)))
    return Problem(
        _terms(node, setting, ranges, averaged), spell(root), partial(spell_latex, root, "tex"), setting
    )


def _gaussian(root: Syntax, gaussians: Sequence[str], action: str | None) -> Problem:
    equations = [parse_equation(text) for text in gaussians]
    typed = [root, *([] if action is None else [parse(action)])]
    scalars = {"n", "N"}.union(*map(scalars_in, [*typed, *(side for sides in equations for side in sides)]))
    declarations = [declaration(pair, without_traces(right, scalars)) for pair, right in equations]
    question, *weight = (without_traces(node, scalars) for node in typed)
    setting = with_fields(declarations, [question, *weight], Setting(network=False))
    ranges, setting = infer([question, *weight], setting)
    polynomial = _terms(question, setting, ranges)
    vertices = _terms(weight[0], setting, ranges, averaged=True) if weight else ()
    if any(isinstance(factor, Average) for term in vertices for factor, _ in term.factors):
        raise WickeryError("An action holds no average.", weight[0].place, "Give a polynomial in the fields.")
    for node in walk(question) if action is None else ():
        if node == Name("logZ"):
            raise WickeryError(
                "logZ needs an action.", node.place, 'Add --action "sum[x](z[x]^4)/24" --vertices 2.'
            )
    lone = {
        tensor.indices[0] == LONE
        for term in polynomial + vertices
        for tensor in tensors_of(term.factors)
        if "z" not in setting.names and (tensor.name == "z" or tensor.derivative)
    }
    if vertices and len(lone) > 1:
        raise WickeryError(
            "z has 1 index in some places and 2 indices in others.",
            weight[0].place,
            "Give every z of the question and the action its neuron, or none.",
        )
    return Problem(
        polynomial,
        spell(root),
        partial(spell_latex, root, "tex"),
        setting,
        covariances(declarations, setting),
        vertices,
    )


def read(
    question: str,
    gaussians: Sequence[str] = (),
    action: str | None = None,
    by_layer: bool = False,
    depth: int | None = None,
) -> Problem:
    """With a `depth`, every layer gets its number. Without, the label of layer l is empty."""
    root = parse(question)
    sign = _about_a_network(root)
    if not gaussians and action is None and sign:
        return _network(root, by_layer, depth, averaged=False)
    if sign and (sign is not root or isinstance(root, Bracket)):
        raise WickeryError(
            "--gaussian and --action belong to Gaussian averages, and this belongs to a network.",
            sign.place,
            "Write a Gaussian average as <...>, and a connected one as <...; ...>.",
        )
    return _gaussian(root, gaussians, action)


def cautions(problem: Problem) -> tuple[str, ...]:
    """Any unknown name is a constant, so a mistyped field gives an average of nothing."""
    factors = [factor for term in problem.polynomial for factor, _ in term.factors]
    names = sorted({factor.name for factor in factors})
    if not factors or any(isinstance(factor, Average) for factor in factors):
        return ()
    if not any(isinstance(node, Bracket) for node in walk(parse(problem.question))):
        return ()
    hint = "A preactivation is z[i,a]" + ("" if problem.network else ", and --gaussian declares other fields")
    return (f"Nothing that is averaged is random: it holds only {', '.join(names)}. {hint}.",)


def read_network(question: str, by_layer: bool = False, depth: int | None = None) -> Problem:
    """As a network's problem, even if it holds only one-neuron averages."""
    return _network(parse(question), by_layer, depth, averaged=False)


def read_observable(text: str) -> Problem:
    """A polynomial in a network's random factors, with no average around it."""
    return _network(parse(text), by_layer=False, depth=None, averaged=True)


def with_scalars(problem: Problem, formulas: Sequence[str]) -> Problem:
    """The problem with the symbols of these formulas among its names, so that a claim may use them."""
    symbols = {name for formula in formulas for name in scalars_in(parse(formula))} - {
        "",
        "z",
        "l",
        "L",
        "linear",
    }
    for name in sorted(symbols):
        if problem.setting.forms(name) not in ([], [""]):
            raise WickeryError(
                f"The name {name} is reserved in a network.", fix="Give the symbol another name."
            )
    return problem._replace(setting=learn(map(Name, sorted(symbols)), problem.setting))


def read_claim(text: str, problem: Problem) -> Problem:
    """An expression that may use only the names of `problem`."""
    root = parse(text)
    setting = problem.setting._replace(claim=True)
    scalars = {"n", "N", *(name for name, signature in setting.names.items() if not signature.ranges)}
    node = without_traces(root, scalars)
    for part in walk(node) if not setting.network else ():
        if isinstance(part, Bracket) and part.name != "<>":
            raise WickeryError(
                f"{part.name}[...] averages over a network, and the question has none.", part.place
            )
    ranges, setting = infer([node], learn([node], setting, closed=True))
    polynomial = _terms(node, setting, ranges)
    return problem._replace(
        polynomial=polynomial,
        question=spell(root),
        question_latex=partial(spell_latex, root, "tex"),
        setting=setting,
    )
