"""What a network predicts on test inputs once it has learned, through 1/n."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from numbers import Real

import numpy as np

from wickery.errors import WickeryError, nearest
from wickery.learning import bayes, descent
from wickery.learning.accuracy import Theory, checked
from wickery.learning.algorithm import METHODS, Algorithm
from wickery.learning.cumulants import tensor_names
from wickery.learning.experiment import NETWORKS, Training, check_duration, check_experiment, experiment
from wickery.learning.prediction import Prediction
from wickery.learning.shares import Moments, Shares
from wickery.learning.task import Task, read_task
from wickery.numeric.comparison import at_widths
from wickery.numeric.evaluate import tensors
from wickery.numeric.files import Source
from wickery.numeric.formula import Floats
from wickery.numeric.network import Network, Width
from wickery.progress import report

MAX_TRAINING = {0: 1000, 1: 24}  # by the order in 1/n


def predict(
    network: Network,
    targets: Source,
    test: Source | None = None,
    *,
    method: str = "gd",
    eta: float | None = None,
    steps: int | None = None,
    noise_variance: float | None = None,
    order: int = 1,
    simulate: bool = False,
    widths: Width | None = None,
    networks: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
) -> Prediction:
    """The mean and variance of the outputs on `test`, after learning `targets` on the network's inputs.

    `method` is "gd", "flow", "newton" or "bayes". `test` defaults to the training inputs. `order` 0 stops at
    infinite width. `simulate` adds the same from real networks, of its own width or of each of `widths`.

    >>> net = Network(depth=2, activation="tanh", inputs=[[1.5, 0.3], [-0.45, 1.65]], cw=1.5, cb=0.1)
    >>> predict(net, [1.5, -1], [[1.35, -1.2]], method="bayes").mean.round(4)
    array([[[ 1.6631, -0.2828]]])
    """
    learning = _learning(method, eta, steps, noise_variance)
    task = read_task(network, targets, test)
    _check_size(task, order)
    if (widths is not None or networks is not None) and not simulate:
        raise WickeryError("--widths and --networks describe a simulation.", fix="Add --simulate.")
    networks = NETWORKS if networks is None else networks
    family = at_widths(network, network.width(1) if widths is None else widths) if simulate else []
    for each in family:
        check_experiment(task._replace(network=each), networks, seed)

    theory: Theory
    real: Training | float
    if isinstance(learning, Algorithm):
        _check_smooth(network, order)
        ntk = tensors(network, ["Theta"])["Theta"]
        spectrum = np.linalg.eigvalsh(ntk)
        learning = learning.fitted(spectrum[0], spectrum[-1])
        solved = descent.dynamics(ntk, learning, order)
        theory = partial(descent.trained, task.targets, solved, order)
        if simulate:
            check_duration(learning, spectrum[0], spectrum[-1])
            gains = [descent.gain(solved, found["Theta"]) for found in _in_groups(task, ["Theta"], 0)]
            real = Training(learning, np.vstack(gains))
    else:
        theory, real = partial(bayes.posterior, task.targets, learning, order), learning
        bayes.training_kernel(tensors(network, ["K"])["K"], learning)  # a singular one is refused at once
    groups = _in_groups(task, tensor_names(order, outputs_only=method == "bayes"), order)
    parts, errors = zip(*(checked(theory, found, task.targets) for found in groups))
    means, variances, evidences = zip(*parts)
    moments = Moments(_stacked(means), _stacked(variances), evidences[0])
    runs = [experiment(task._replace(network=each), real, networks, seed, executor) for each in family]
    return Prediction(task, learning, order, moments, max(errors), tuple(reversed(runs)), eta is None)


def _learning(method: str, eta: float | None, steps: int | None, noise: float | None) -> Algorithm | float:
    """The algorithm, or for Bayesian learning the variance of the observation noise."""
    if method not in (methods := [*METHODS, "bayes"]):
        raise WickeryError(f"There is no method {method}.", fix=nearest(str(method), methods))
    if method != "bayes":
        if noise is not None:
            raise WickeryError(f"{method} takes no noise variance.", fix="It belongs to --method bayes.")
        return Algorithm(method, eta, steps)
    if eta is not None or steps is not None:
        raise WickeryError("Bayesian learning takes no steps.", fix="Leave out --eta and --steps.")
    if not (noise is None or isinstance(noise, Real) and 0 <= noise < math.inf):
        raise WickeryError(f"The noise variance cannot be {noise}.", fix="Give a number, 0 or more.")
    return float(noise or 0)


def _check_size(task: Task, order: int) -> None:
    if order not in MAX_TRAINING:
        raise WickeryError(
            f"A prediction cannot go through order {order}.", fix="Give 1 for 1/n, or 0 for infinite width."
        )
    if (training := len(task.targets)) > MAX_TRAINING[order]:
        raise WickeryError(
            f"There are {training:,} training inputs, and the limit at order {order} is "
            f"{MAX_TRAINING[order]:,}: the work grows as their {'fourth power' if order else 'square'}.",
            fix="Use fewer" + ", or --order 0 for infinite width." * order + "." * (1 - order),
        )


def _check_smooth(network: Network, order: int) -> None:
    jump = network.activation.first_jump
    if order and network.layers > 1 and jump is not None and jump < 3:
        raise WickeryError(
            f"The ddNTK of {network.activation} does not exist, and training at order 1/n needs it: "
            f"it holds sigma''', but sigma{chr(39) * jump} jumps.",
            fix="Use a smooth activation such as gelu, or --order 0 for infinite width, or --method bayes.",
        )


def _in_groups(task: Task, names: list[str], order: int) -> Iterator[dict[str, Floats]]:
    """The tensors on the training inputs and a few test inputs at a time.

    No term holds two test inputs, so the work is linear in their number. For tensors of rank 4, the work
    for each is least with a third as many in a group as there are training inputs. Tiny groups
    would spend their time on setting up.
    """
    training = len(task.targets)
    size = max(2, 6 - training, training // 3) if order else max(64, training)
    groups = np.array_split(task.test, math.ceil(len(task.test) / size))
    for done, group in enumerate(groups):
        report("Test inputs", done, len(groups))
        yield tensors(task.network.replace(inputs=np.vstack([task.network.inputs, group])), names)


def _stacked(parts: Sequence[Shares]) -> Shares:
    return {source: np.concatenate([part[source] for part in parts]) for source in parts[0]}
