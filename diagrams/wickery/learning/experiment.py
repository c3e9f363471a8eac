"""The prediction as real networks give it, trained or weighted by their evidence, with standard errors."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wickery.errors import WickeryError
from wickery.learning.algorithm import SINGULAR, Algorithm
from wickery.learning.task import Task
from wickery.learning.training import (
    CONVERGED,
    MAX_TRAINING_STEPS,
    Parameters,
    forward,
    initialise,
    sizes,
    train,
    variances,
)
from wickery.numeric.batches import batch_size, check_run, run_batches
from wickery.numeric.formula import Floats

NETWORKS = 2000
MAX_VALUES = 2 * 10**7  # networks times test inputs times outputs
FEWEST_DRAWS = 10  # below this, a standard error says little
COPIES = 10  # of a network's parameters and preactivations that a step holds at once


class Simulation(NamedTuple):
    """Arrays are indexed [test row][output]. The evidence is that of Bayesian learning."""

    width: int
    networks: int
    seed: int
    effective_networks: float  # independent draws of equal weight that would give the same errors
    mean: Floats
    mean_error: Floats
    variance: Floats
    variance_error: Floats
    log_evidence: float | None = None
    log_evidence_error: float | None = None


class Draws(NamedTuple):
    """Independent draws, each a distribution of the test outputs with a weight."""

    log_weight: Floats
    mean: Floats
    variance: Floats


class Training(NamedTuple):
    algorithm: Algorithm
    gain: Floats  # [test row][training row]: roughly how an initial error moves a test output


def _features(task: Task, parameters: Parameters) -> Floats:
    """What the top layer reads, on the training and then the test inputs, scaled to weights of variance 1."""
    network = task.network
    signals, _ = forward(network, parameters, np.vstack([network.inputs, task.test]))
    return np.asarray(signals[-1] * np.sqrt(variances(network, network.layers)))


def _trained_pairs(task: Task, training: Training, seeds: np.random.SeedSequence, pairs: int) -> Draws:
    """Each network comes with its mirror image, whose top layer has the other sign.

    The two are equally likely, and their initial outputs, which are most of the noise in the mean, cancel.
    Most of the noise in the variance is the square of what `gain` makes of the initial outputs. Its mean over
    the top layer is exact, so swapping it for that mean leaves no bias, whether or not the gain is right.
    """
    network, targets, test, _ = task
    drawn = initialise(network, targets.shape[1], pairs, np.random.default_rng(seeds))
    both = [np.concatenate([layer, -layer if layer is drawn[-1] else layer]) for layer in drawn]
    _, z = forward(network, train(network, both, targets, training.algorithm), test)
    first, second = np.split(z[-1], 2)

    def carried(initial: Floats) -> Floats:
        return np.asarray(initial[:, len(targets) :] + training.gain @ initial[:, : len(targets)])

    _, start = forward(network, drawn, np.vstack([network.inputs, test]))
    noise = carried(start[-1]) ** 2 - (carried(_features(task, drawn)) ** 2).sum(axis=2, keepdims=True)
    return Draws(np.zeros(pairs), (first + second) / 2, ((first - second) / 2) ** 2 - noise)


def _posteriors(task: Task, noise: float, seeds: np.random.SeedSequence, networks: int) -> Draws:
    """Given the hidden layers, the outputs are a Gaussian process, so the top layer is averaged exactly."""
    targets, (training, outputs) = task.targets, task.targets.shape
    features = _features(task, initialise(task.network, 1, networks, np.random.default_rng(seeds)))
    seen, unseen = features[:, :training], features[:, training:]
    eigenvalues, vectors = np.linalg.eigh(seen @ seen.mT + noise * np.eye(training))
    # A network with a singular metric cannot give the targets, so it has no evidence.
    possible = eigenvalues[:, 0] > SINGULAR**1.5 * eigenvalues[:, -1]
    eigenvalues[~possible] = 1
    whiten = vectors / np.sqrt(eigenvalues[:, None])
    y, overlap = whiten.mT @ targets, unseen @ seen.mT @ whiten
    log_evidence = -((y**2).sum(axis=(1, 2)) + outputs * np.log(2 * np.pi * eigenvalues).sum(axis=1)) / 2
    variance = (unseen**2).sum(axis=2, keepdims=True) - (overlap**2).sum(axis=2, keepdims=True)
    return Draws(np.where(possible, log_evidence, -np.inf), overlap @ y, np.repeat(variance, outputs, axis=2))


def _pooled(draws: Draws, width: int, networks: int, seed: int) -> Simulation:
    """The mixture of the draws. Each error comes from the spread of the draws' first-order influence."""
    peak = draws.log_weight.max()
    weights = np.exp(draws.log_weight - peak) if np.isfinite(peak) else np.zeros(len(draws.mean))
    total = weights.sum()
    effective = total**2 / (weights**2).sum() if total else 0.0
    if effective < FEWEST_DRAWS:
        raise WickeryError(
            f"The evidence rests on about {effective:.0f} of {networks:,} networks, too few for error bars.",
            fix="Raise --networks or --width, or allow some --noise-variance.",
        )
    weights /= total

    def estimate(values: Floats) -> tuple[Floats, Floats]:
        mean = np.tensordot(weights, values, 1)
        return mean, np.sqrt(np.tensordot(weights**2, (values - mean) ** 2, 1) / (1 - 1 / effective))

    mean, mean_error = estimate(draws.mean)
    variance, variance_error = estimate(draws.variance + (draws.mean - mean) ** 2)
    log_evidence = float(peak + np.log(total / len(weights)))
    spread = float(np.std(weights, ddof=1) * np.sqrt(len(weights)))
    # The spread about the sample's own mean is too small by that mean's squared error.
    variance = variance + mean_error**2
    return Simulation(
        width, networks, seed, effective, mean, mean_error, variance, variance_error, log_evidence, spread
    )


def _bytes_each(task: Task) -> int:
    n, samples = sizes(task.network, task.targets.shape[1]), len(task.targets) + len(task.test)
    return 8 * sum((below + 1 + samples) * above for below, above in pairwise(n))


def check_experiment(task: Task, networks: int, seed: int) -> None:
    check_run(networks, seed, 2 * FEWEST_DRAWS + 2)
    batch_size(2 * COPIES * _bytes_each(task), networks)
    if networks * len(task.test) * task.targets.shape[1] > MAX_VALUES:
        raise WickeryError(
            f"Networks times test inputs times outputs is above the limit of {MAX_VALUES:,}.",
            fix="Lower --networks, or split the test set.",
        )


def check_duration(algorithm: Algorithm, smallest: float, largest: float) -> None:
    """Refuse training that would take too many steps, for a kernel with these extreme eigenvalues."""
    eta, steps = algorithm.eta or 1.0, math.inf if algorithm.steps is None else algorithm.steps
    if algorithm.method == "flow":
        eta, steps = 1 / largest, steps * eta * largest
    decay = min(eta * smallest, 2 - eta * largest)  # of the slowest error, in one step
    needed = min(steps, -math.log(CONVERGED) / decay if decay > 0 else math.inf)
    if algorithm.method != "newton" and needed > MAX_TRAINING_STEPS / 4:  # narrow networks may be slower
        raise WickeryError(
            f"Real networks would need {needed:.2g} steps, and the limit is {MAX_TRAINING_STEPS // 4:,}.",
            fix="Stop after fewer --steps, or choose --eta near 1 over the largest eigenvalue, "
            f"{1 / largest:.3g}, or remove training inputs that nearly equal others.",
        )


def experiment(
    task: Task, learning: Training | float, networks: int, seed: int, executor: Executor | None
) -> Simulation:
    """For Bayesian learning, `learning` is the variance of the observation noise."""
    width, trains = task.network.width(1), isinstance(learning, Training)
    if isinstance(learning, Training):
        draws, each, job = (networks + 1) // 2, 2 * COPIES * _bytes_each(task), "Training pairs of networks"
        work, networks = partial(_trained_pairs, task, learning), 2 * draws
    else:
        draws, each, job = networks, 3 * _bytes_each(task), "Weighting networks"
        work = partial(_posteriors, task, learning)
    batches = run_batches(work, draws, batch_size(each, draws), seed, executor, f"{job} of width {width}")
    result = _pooled(Draws(*map(np.concatenate, zip(*batches))), width, int(networks), int(seed))
    return result._replace(log_evidence=None, log_evidence_error=None) if trains else result
