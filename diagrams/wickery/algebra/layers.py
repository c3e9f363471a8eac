"""Arithmetic on the labels of layers: "" or "l", "l+1", "l-2", or a number such as "3"."""

from collections.abc import Callable
from typing import TypeGuard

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


def is_parameter(factor: Factor) -> TypeGuard[Tensor]:
    return (
        (factor.name == "n" or factor.name in HYPERPARAMETERS)
        and isinstance(factor, Tensor)
        and not factor.indices
    )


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

    def label(tensor: Tensor) -> str:
        return "" if is_parameter(tensor) and tensor.layer != "0" else tensor.layer

    if any(index.name.startswith("n@") for index in indices_of(factors)):
        return relayered(factors, label)
    return monomial((f._replace(layer=label(f)) if is_parameter(f) else f, power) for f, power in factors)
