"""The sums over time in a history, as numbers, for errors along eigenvectors of the training kernel.

Between two events the live errors decay by q = prod (1 - eta h) a step. The sum over the times of m events is
then the corner entry of a power of the bidiagonal matrix with 1, q_1, ..., q_m on its diagonal. Unlike its
closed form, that loses no digits when eigenvalues are equal, small or zero.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from wickery.learning.algorithm import Algorithm
from wickery.learning.histories import History
from wickery.numeric.formula import Floats

Triangle = dict[tuple[int, int], Floats]  # an upper triangular matrix of arrays, less the identity

# Gradient flow is descent with steps so short that eta h is below this.
FLOW_STEP = 1e-14


def weight(histories: Sequence[History], eigenvalues: Floats, algorithm: Algorithm) -> Floats:
    """The sum of the histories over all times, with an axis for each error that they attach."""
    rank = histories[0].errors
    modes = np.ix_(*[eigenvalues] * rank)
    total = np.zeros((len(eigenvalues),) * rank)
    for history in histories:
        if algorithm.method == "newton":
            # It is descent with eta = 1 on the kernel 1, and with each error divided by its eigenvalue.
            total += _summed(history, [np.ones(())] * rank, 1.0, algorithm.steps) / math.prod(modes)
        elif algorithm.method == "gd":
            total += _summed(history, modes, algorithm.eta or 0.0, algorithm.steps)
        elif all(len(event.new) == 1 for event in history.events):  # the others have a spare power of eta
            total += _summed(history, modes, *_short_steps(algorithm, float(eigenvalues.max())))
    return total


def speed_of(eigenvalues: Sequence[Floats], eta: float) -> Floats:
    """(1 - q)/eta for errors with these eigenvalues, in a form that holds at eta = 0 too."""
    speed = np.zeros(())
    for h in eigenvalues:
        speed = speed + h * (1 - eta * speed)
    return speed


def _short_steps(flow: Algorithm, largest: float) -> tuple[float, int | None]:
    if not flow.steps:
        return 0.0, flow.steps
    time = (flow.eta or 1.0) * flow.steps
    steps = 2 ** math.ceil(math.log2(max(time * largest, 1.0) / FLOW_STEP))
    return time / steps, steps


def _summed(history: History, modes: Sequence[Floats], eta: float, steps: int | None) -> Floats:
    factor = np.asarray(float(history.coefficient))
    for event in history.events:
        factor = factor * eta ** (len(event.new) - 1) * math.prod(1 - eta * modes[a] for a in event.waiting)
    speeds = [speed_of([modes[a] for a in event.waiting + event.new], eta) for event in history.events]
    if steps is None:
        return np.asarray(factor / math.prod(speeds))
    last = len(speeds)
    step: Triangle = {(i, j): np.zeros(()) for j in range(last + 1) for i in range(j + 1)}
    for i, speed in enumerate(speeds, 1):
        step[i, i], step[i - 1, i] = -eta * speed, np.asarray(eta)
    power: Triangle = dict.fromkeys(step, np.zeros(()))
    for bit in f"{steps:b}":
        power = _compose(power, power)
        if bit == "1":
            power = _compose(power, step)
    return np.asarray(factor * power[0, last])


def _compose(first: Triangle, second: Triangle) -> Triangle:
    """(1 + first)(1 + second) - 1. Leaving the identity out keeps the digits of a tiny step."""
    return {
        (i, j): sum((first[i, k] * second[k, j] for k in range(i, j + 1)), first[i, j] + second[i, j])
        for i, j in first
    }
