"""A batch of networks with explicit weights, and derivatives along directions in their parameter space.

Arrays have the axes (network, replica, neuron). Neurons are exchangeable, so each network is measured on
several disjoint sets of them, its replicas. What does not depend on the replica has an axis of length 1.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from itertools import combinations
from typing import Any, TypeVar, cast

import numpy as np

from wickery.errors import WickeryError
from wickery.numeric.activation import Activation
from wickery.numeric.formula import Floats
from wickery.numeric.sampling.contraction import Derivative, Direction
from wickery.numeric.sampling.observables import PREACTIVATION

Directions = tuple[Direction, ...]
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Layer:
    neurons: int
    fan_in: int
    cw: float
    cb: float
    lambda_w: float
    lambda_b: float


@dataclass(frozen=True, eq=False)
class Blueprint:
    """All that a worker needs in order to draw networks."""

    activation: Activation
    inputs: Mapping[int, Floats]  # the samples that are used, by their number
    layers: Mapping[int, Layer]
    kernel_roots: Mapping[int, Floats]  # by layer, a matrix whose square is K on those samples
    width: int  # it enters the seeds, so that runs at different widths are independent
    stride: int  # replica r of neuron i is neuron i + r * stride
    replicas: int
    keep_weights: bool  # a plain forward pass needs one layer's weights at a time


def _remembered(method: Method) -> Method:
    @wraps(method)
    def lookup(self: Ensemble, *arguments: Any) -> Any:
        key = (method.__name__, *arguments)
        if key not in self.memory:
            self.memory[key] = method(self, *arguments)
        return self.memory[key]

    return cast(Method, lookup)


def splits(along: Directions) -> Iterator[tuple[Directions, Directions]]:
    """Every way to share the directions between two factors."""
    places = range(len(along))
    for size in range(len(along) + 1):
        for chosen in combinations(places, size):
            yield tuple(along[k] for k in chosen), tuple(along[k] for k in places if k not in chosen)


def _one_by_one(along: Directions) -> Iterator[tuple[Direction, Directions]]:
    return ((along[k], along[:k] + along[k + 1 :]) for k in range(len(along)))


def _dot(first: Floats, second: Floats) -> Floats:
    return np.vecdot(first, second)[..., None]  # type: ignore[no-any-return]


class Ensemble:
    def __init__(self, blueprint: Blueprint, seeds: np.random.SeedSequence, size: int) -> None:
        self.blueprint, self.seeds, self.size = blueprint, seeds, size
        self.rows = {sample: row for row, sample in enumerate(blueprint.inputs)}
        self.memory: dict[tuple[Any, ...], Floats] = {}

    @_remembered
    def value(self, node: Derivative) -> Floats:
        """Its axes are the network, the replica, and one for each summed neuron."""
        field, along = node
        if field.name == "neuron":
            self._climb(field.layer, field.sample, along)
            whole = self._sigma(field.layer, field.sample, field.order, along)
        elif field.name == "gaussian":
            whole = self._activate(self._gaussian(field.layer)[:, None, self.rows[field.sample]], field.order)
        else:
            whole = self._parameter(field.name, field.layer, along)
            if field.name == "W" and field.layer == 1:
                whole = whole[..., field.sample]
        for axis, neuron in reversed(list(enumerate(field.neurons, 2))):
            if neuron >= 0:
                where = self._replicas_of(neuron).reshape(1, -1, *[1] * (whole.ndim - 2))
                whole = np.take_along_axis(whole, where, axis).squeeze(axis)
        return whole

    @_remembered
    def overlap(self, first: Derivative, second: Derivative) -> Floats:
        """The sum over parameters of the learning rate times the two gradients."""
        total = np.zeros((self.size, 1, 1))
        for number in range(1, min(first.field.layer, second.field.layer) + 1):
            layer = self.blueprint.layers[number]
            biases = _dot(self._pull(first, number, first.along), self._pull(second, number, second.along))
            weights = sum(
                _dot(a, b) * _dot(c, d)
                for a, c in self._gradient(first, number)
                for b, d in self._gradient(second, number)
            )
            total = total + layer.lambda_b * biases + layer.lambda_w / layer.fan_in * weights
        return total[..., 0]

    # The parameters, and drawn directions among them.

    def _normal(self, name: str, layer: int, *shape: int) -> Floats:
        """Each array has a stream of its own, so it does not matter in which order they are asked for."""
        key = (*self.seeds.spawn_key, self.blueprint.width, layer, zlib.crc32(name.encode()))
        stream = np.random.SFC64(np.random.SeedSequence(self.seeds.entropy, spawn_key=key))
        return np.random.Generator(stream).standard_normal((self.size, *shape))

    def _weights(self, number: int, drawn: str = "") -> Floats:
        if (key := ("weights", number, drawn)) in self.memory:
            return self.memory[key]
        layer = self.blueprint.layers[number]
        weights = self._normal(f"W{drawn}", number, layer.neurons, layer.fan_in)
        weights *= math.sqrt((layer.lambda_w if drawn else layer.cw) / layer.fan_in)
        if self.blueprint.keep_weights:
            self.memory[key] = weights
        return weights

    @_remembered
    def _biases(self, number: int, drawn: str) -> Floats:
        layer = self.blueprint.layers[number]
        return math.sqrt(layer.lambda_b if drawn else layer.cb) * self._normal(
            f"b{drawn}", number, 1, layer.neurons
        )

    def _parameter(self, name: str, number: int, along: Directions) -> Floats:
        """The weights or the biases of a layer, or their share of one direction."""
        (direction,) = along or (Direction(""),)
        if not direction.of:
            return (
                self._weights(number, direction.drawn)[:, None]
                if name == "W"
                else self._biases(number, direction.drawn)
            )
        (node,), layer = direction.of, self.blueprint.layers[number]
        if name == "b":
            return layer.lambda_b * self._pull(node, number, node.along)
        outer = sum(left[..., :, None] * right[..., None, :] for left, right in self._gradient(node, number))
        return cast(Floats, layer.lambda_w / layer.fan_in * outer)

    @_remembered
    def _gaussian(self, number: int) -> Floats:
        root = self.blueprint.kernel_roots[number]
        return root @ self._normal("gaussian", number, len(root), self.blueprint.layers[number].neurons)

    def _replicas_of(self, neuron: int) -> Any:
        return neuron + self.blueprint.stride * np.arange(self.blueprint.replicas)

    # Forward: z and sigma, differentiated along any directions.

    def _climb(self, top: int, sample: int, along: Directions) -> None:
        """Fill in the layers from below, so that the recursion stays shallow at any depth."""
        if ("_z", top, sample, along) not in self.memory:
            for number in range(1, top + 1):
                self._z(number, sample, along)

    @_remembered
    def _forward(self, number: int) -> Floats:
        """z on all samples at once, with the sample in place of the replica."""
        below = self._activated(number - 1, 0) if number > 1 else np.array([*self.blueprint.inputs.values()])
        return below @ self._weights(number).mT + self._biases(number, "")

    @_remembered
    def _activated(self, number: int, order: int) -> Floats:
        return self._activate(self._forward(number), order)

    def _activate(self, z: Floats, order: int) -> Floats:
        sigma = self.blueprint.activation
        if sigma.first_jump is not None and order > sigma.first_jump:
            raise WickeryError(
                f"This needs derivative {order} of {sigma}, which holds a delta function at the kink. "
                "No sampled network shows it, so the dNTK, the ddNTKs and their like are ill-defined here.",
                fix="Use a smooth activation, such as gelu or softplus.",
            )
        return z if order == PREACTIVATION else sigma(z, order)

    @_remembered
    def _z(self, number: int, sample: int, along: Directions) -> Floats:
        if not along:
            return self._forward(number)[:, self.rows[sample], None]
        z = self._parameter("b", number, along) if len(along) == 1 else np.zeros((self.size, 1, 1))
        if number > 1:
            z = z + self._sigma(number - 1, sample, 0, along) @ self._weights(number).mT
        for direction, rest in _one_by_one(along):
            z = z + self._apply(direction, number, self._sigma(number - 1, sample, 0, rest))
        return z

    @_remembered
    def _sigma(self, number: int, sample: int, order: int, along: Directions) -> Floats:
        """A derivative of sigma, or z itself, by the chain rule. In layer 0 it is the input."""
        if number == 0:
            return self.blueprint.inputs[sample][None, None] * (not along)
        if order == PREACTIVATION:
            return self._z(number, sample, along)
        if not along:
            return self._activated(number, order)[:, self.rows[sample], None]
        terms = (
            self._sigma(number, sample, order + 1, outer) * self._z(number, sample, (along[0], *inner))
            for outer, inner in splits(along[1:])
        )
        return cast(Floats, sum(terms))

    def _apply(self, direction: Direction, number: int, vector: Floats, side: int = 1) -> Floats:
        """The direction's matrix in a layer times a vector: on the inputs' side 1, or the outputs' side 0."""
        if not direction.of:
            matrix = self._weights(number, direction.drawn)
            return vector @ (matrix.mT if side else matrix)
        layer = self.blueprint.layers[number]
        terms = (
            pair[1 - side] * _dot(pair[side], vector) for pair in self._gradient(direction.of[0], number)
        )
        return cast(Floats, layer.lambda_w / layer.fan_in * sum(terms))

    # Backward: the gradient of one neuron's field, differentiated along the same directions.

    def _gradient(self, node: Derivative, number: int) -> list[tuple[Floats, Floats]]:
        """The gradient by one layer's weights, as a sum of outer products."""
        self._climb(number, node.field.sample, node.along)
        return [
            (self._pull(node, number, upper), self._sigma(number - 1, node.field.sample, 0, lower))
            for upper, lower in splits(node.along)
        ]

    def _pull(self, node: Derivative, number: int, along: Directions) -> Floats:
        """The derivative of the node's field by the z of a layer, and along some of its directions."""
        field = node.field
        if number > field.layer:
            return np.zeros((1, 1, self.blueprint.layers[number].neurons))
        if ("_step_back", Derivative(field), number, along) not in self.memory:
            self._climb(field.layer, field.sample, along)
            for layer in range(field.layer, number, -1):
                self._step_back(Derivative(field), layer, along)
        return self._step_back(Derivative(field), number, along)

    @_remembered
    def _step_back(self, node: Derivative, number: int, along: Directions) -> Floats:
        field = node.field
        if number < field.layer:
            terms = (
                self._sigma(number, field.sample, 1, here) * self._through_weights(node, number + 1, above)
                for here, above in splits(along)
            )
            return cast(Floats, sum(terms))
        neurons = np.arange(self.blueprint.layers[number].neurons)
        chosen = (neurons == self._replicas_of(field.neurons[0])[None, :, None]).astype(float)
        if field.order == PREACTIVATION:
            return cast(Floats, chosen * (not along))
        return cast(Floats, chosen * self._sigma(number, field.sample, field.order + 1, along))

    @_remembered
    def _through_weights(self, node: Derivative, number: int, along: Directions) -> Floats:
        pulled = self._step_back(node, number, along) @ self._weights(number)
        for direction, rest in _one_by_one(along):
            pulled = pulled + self._apply(direction, number, self._step_back(node, number, rest), side=0)
        return pulled
