"""Real networks with explicit weights, a batch at a time, and their training on the squared loss.

This is the experiment that the predictions are held against, so it uses none of their mathematics.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from wickery.errors import WickeryError
from wickery.learning.algorithm import Algorithm
from wickery.numeric.formula import Floats
from wickery.numeric.network import Network

# For each layer, (network, neuron below, neuron). The biases are the last row, fed by a constant 1.
Parameters = list[Floats]

CONVERGED = 1e-7  # the largest error that is left, against the largest at the start
BLOWN_UP = 1e8
MAX_TRAINING_STEPS = 400_000
MAX_NEWTON_STEPS = 100
UNHURRIED = 10_000  # steps, in which errors may still rise


def sizes(network: Network, outputs: int) -> list[int]:
    """The number of neurons in each layer, from the inputs up."""
    return [*map(network.width, range(network.layers)), outputs]


def _by_row(for_weights: float, for_biases: float, fan_in: int) -> Floats:
    return np.append(np.full(fan_in, for_weights / fan_in), for_biases)


def variances(network: Network, layer: int) -> Floats:
    """The variance of each row of a layer's parameters."""
    return _by_row(network.cw(layer), network.cb(layer), network.width(layer - 1))


def learning_rates(network: Network) -> list[Floats]:
    """For each layer, the learning rate of each row of its parameters."""
    layers = range(1, network.layers + 1)
    return [_by_row(network.lambda_w(l), network.lambda_b(l), network.width(l - 1)) for l in layers]


def initialise(network: Network, outputs: int, networks: int, random: np.random.Generator) -> Parameters:
    n = sizes(network, outputs)
    return [
        random.standard_normal((networks, n[l - 1] + 1, n[l])) * np.sqrt(variances(network, l))[:, None]
        for l in range(1, len(n))
    ]


def forward(network: Network, parameters: Parameters, inputs: Floats) -> tuple[list[Floats], list[Floats]]:
    """What each layer reads, with the constant 1, and its preactivations: (network, sample, neuron)."""
    signals: list[Floats] = []
    z: list[Floats] = []
    for layer in parameters:
        signal = np.ones((len(layer), len(inputs), layer.shape[1]))
        signal[..., :-1] = network.activation(z[-1]) if z else inputs
        signals.append(signal)
        z.append(signal @ layer)
    return signals, z


class Pass:
    """One forward pass over the training set, and what back-propagation makes of it."""

    def __init__(self, network: Network, parameters: Parameters, rates: list[Floats], inputs: Floats) -> None:
        self.network, self.parameters, self.rates = network, parameters, rates
        self.signals, self.z = forward(network, parameters, inputs)

    def _backward(self, top: Floats) -> list[Floats]:
        """The derivative of sum(top * outputs) by each layer's preactivations."""
        derivatives = [top]
        for layer, below in zip(self.parameters[:0:-1], self.z[-2::-1]):
            derivatives.append(derivatives[-1] @ layer[:, :-1].mT * self.network.activation(below, 1))
        return derivatives[::-1]

    def step(self, errors: Floats) -> Parameters:
        """The change of the parameters, -lambda dz.errors."""
        layers = zip(self.signals, self.rates, self._backward(-errors))
        return [(signal * rate).mT @ derivative for signal, rate, derivative in layers]

    def ntk(self) -> Floats:
        """Each network's own kernel, with a row for each sample and output."""
        networks, samples, outputs = self.z[-1].shape
        units = np.broadcast_to(np.eye(outputs)[:, None, None], (outputs, networks, samples, outputs))
        kernel = np.zeros((networks, samples, outputs, samples, outputs))
        for signal, rate, derivative in zip(self.signals, self.rates, self._backward(units)):
            rows = derivative.transpose(1, 2, 0, 3).reshape(networks, samples * outputs, -1)
            kernel += (rows @ rows.mT).reshape(kernel.shape) * ((signal * rate) @ signal.mT)[
                :, :, None, :, None
            ]
        return kernel.reshape(networks, samples * outputs, -1)


def train(network: Network, parameters: Parameters, targets: Floats, algorithm: Algorithm) -> Parameters:
    """The parameters after training on the network's inputs."""
    rates = learning_rates(network)

    def look(at: Parameters) -> tuple[Pass, Floats]:
        seen = Pass(network, at, rates, network.inputs)
        return seen, seen.z[-1] - targets

    def velocity(at: Parameters) -> Parameters:
        seen, errors = look(at)
        return seen.step(errors)

    seen, errors = look(parameters)
    start = np.abs(errors).max()
    trained = [layer.copy() for layer in parameters]
    running = np.arange(len(errors))
    for number, length in enumerate(_step_lengths(algorithm, seen)):
        left = np.abs(errors).max(axis=(1, 2))
        if not left.max() <= _allowance(algorithm, number) * start:
            raise _failure(network, algorithm)
        if algorithm.method == "newton":
            solved = np.linalg.pinv(seen.ntk(), hermitian=True) @ errors.reshape(len(errors), -1, 1)
            change = seen.step(solved.reshape(errors.shape))
        elif algorithm.method == "gd":
            change = seen.step(length * errors)
        else:  # the classical Runge-Kutta rule
            slopes = [seen.step(errors)]
            for part in (0.5, 0.5, 1):
                slopes.append(velocity([p + part * length * v for p, v in zip(parameters, slopes[-1])]))
            change = [length / 6 * (a + 2 * b + 2 * c + d) for a, b, c, d in zip(*slopes)]
        for moved, layer in zip(change, parameters):
            moved += layer
        parameters = change
        done = left <= CONVERGED * start
        if 4 * done.sum() >= len(done):  # setting networks aside costs a copy, so wait for several
            for result, layer in zip(trained, parameters):
                result[running[done]] = layer[done]
            running, parameters = running[~done], [layer[~done] for layer in parameters]
            if not len(running):
                break
        seen, errors = look(parameters)
    for result, layer in zip(trained, parameters):
        result[running] = layer
    return trained


def _step_lengths(algorithm: Algorithm, start: Pass) -> Iterator[float]:
    eta = algorithm.eta or 1.0
    if algorithm.method != "flow":
        yield from (eta for _ in (count() if algorithm.steps is None else range(algorithm.steps)))
        return
    # Steps grow as the fast errors die out, but stay well inside the rule's range of stability.
    fastest = 1 / float(np.linalg.eigvalsh(start.ntk()).max())
    time, end = 0.0, math.inf if algorithm.steps is None else eta * algorithm.steps
    while time < end:
        length = min(max(fastest, time) / 5, 1.5 * fastest, end - time)
        time += length
        yield length


def _allowance(algorithm: Algorithm, step: int) -> float:
    """The largest error that may be left by that step, against the largest at the start.

    The slowest errors are the last to go, so training that falls behind a steady pace will not end in time.
    """
    spent = step / (MAX_NEWTON_STEPS if algorithm.method == "newton" else MAX_TRAINING_STEPS)
    if spent > 1:
        return 0.0
    return CONVERGED**spent if algorithm.steps is None and step > UNHURRIED else BLOWN_UP


def _failure(network: Network, algorithm: Algorithm) -> WickeryError:
    return WickeryError(
        f"Some networks of width {network.n} do not converge under {algorithm.describe()}.",
        fix="A narrow network's own kernel strays far from the mean. Raise --width"
        + (", or lower --eta." if algorithm.method == "gd" else "."),
    )
