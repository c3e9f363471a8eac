"""Arithmetic on the labels of layers: "" or "l", "l+1", "l-2", or a number such as "3"."""

from collections.abc import Callable

from wickery.algebra.substitution import renamed
from wickery.algebra.term import SUMMED, Average, Factor, Monomial, Tensor, indices_of, monomial

HYPERPARAMETERS = ("CW", "Cb", "lambdaW", "lambdab")


def level(layer: str) -> int:
    """The number of a numbered layer, or else how far it lies above l."""
    return int(layer.removeprefix("l") or 0)


def above(layer: str, steps: int) -> str:
    height = level(layer) + steps
    return str(height) if layer.isdigit() else f"l{height:+}" if height else ""


def parameter(name: str, layer: str) -> Tensor:
    """The width or a hyperparameter of one layer. With no label it would be the same in all."""
    return Tensor(name, layer=layer or "l")


def neurons(layer: str) -> str:
    """The range of a layer's neurons."""
    return f"n@{layer or 'l'}"


def is_parameter(tensor: Tensor) -> bool:
    return not tensor.indices and (tensor.name == "n" or tensor.name in HYPERPARAMETERS)


def relayered(factors: Monomial, label: Callable[[Tensor], str]) -> Monomial:
    """The factors with new layers, in the ranges of their sums too."""

    def moved(factor: Factor) -> Factor:
        if isinstance(factor, Tensor):
            return factor._replace(layer=label(factor))
        parts = (monomial((moved(inner), power) for inner, power in part) for part in factor.parts)
        return Average(factor.name, tuple(sorted(parts)), factor.lines)

    ranges = {
        index: index._replace(name=f"n@{layer}" if layer else "n")
        for index in indices_of(factors)
        if index.kind == SUMMED and index.name.startswith("n@")
        for layer in [label(Tensor("n", layer=index.name[2:]))]
    }
    result = monomial((moved(factor), power) for factor, power in factors)
    return renamed(result, ranges) if ranges else result


def uniform(factors: Monomial) -> Monomial:
    """With the same width and hyperparameters in every layer. The input keeps its own dimension, n@0."""
    return relayered(factors, lambda t: "" if is_parameter(t) and t.layer != "0" else t.layer)
