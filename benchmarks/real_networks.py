"""Predictions against real networks. Run it with the name of a comparison. It fails if they disagree."""

import sys

import numpy as np

import wickery as wk
from wickery.learning.training import Pass, forward, initialise, learning_rates, train
from wickery.numeric.batches import run_batches
from wickery.numeric.evaluate import tensors

MOST_ERRORS = 4  # standard errors between the series and real networks
DEEP = wk.Network(3, "tanh", [[1, 0.5, -0.25], [0.5, -1, 0.75]], cw=1.5, cb=0.1, lambda_b=0.5)
TARGETS, TEST = np.array([[1.5, 0.2], [-1, 0.7]]), [[-0.25, 0.75, 1], [1.2, 0, -0.8]]


def every_method():
    """predict --simulate at depth 3, with two outputs. Each row has the largest difference, in standard errors."""
    cases = {
        "gd": {"eta": 0.3, "networks": 4000},
        "gd, 3 steps": {"eta": 0.3, "steps": 3, "networks": 10_000},
        "flow, time 1": {"method": "flow", "steps": 1, "networks": 3000},
        "newton": {"method": "newton", "networks": 4000, "width": 192},  # its term in 1/n^2 shows at 96
        "bayes": {"method": "bayes", "noise_variance": 0.05, "networks": 5000},
    }
    print(
        "| method | quantity | from the series through 1/n | from infinite width |\n| --- | --- | --- | --- |"
    )
    for case, options in cases.items():
        network = DEEP.replace(width=options.pop("width", 96))
        predicted = wk.predict(network, TARGETS, TEST, simulate=True, **options)
        (run,) = predicted.simulations
        series = predicted.at(run.width)
        for name in predicted.shares:
            measured, error = getattr(run, name), getattr(run, f"{name}_error")
            theories = getattr(series, name), getattr(predicted, name)[..., 0]
            near, far = (np.abs((measured - theory) / error).max() for theory in theories)
            print(f"| {case} | {name.replace('_', ' ')} | {near:.1f} | {far:.1f} |", flush=True)
            yield near


def coefficients(prediction, width, pairs):
    """n times trained networks' distance from infinite width, and its error: [mean or variance][test][output].

    Most of the noise is linear in a network's initial NTK and in the products of its initial outputs. Their
    means are known through 1/n, so they serve as control variates.
    """
    network, targets, test, _ = prediction.task
    network, inputs, outputs = (
        network.replace(width=width),
        np.vstack([network.inputs, test]),
        targets.shape[1],
    )
    n, leading = network.n, np.array([prediction.mean[..., 0], prediction.variance[..., 0]])
    known = tensors(network.replace(inputs=inputs), ["K", "G1", "Theta", "H1"])
    metric, ntk = (
        np.kron(known[a] + known[b] / n, np.eye(outputs)) for a, b in [("K", "G1"), ("Theta", "H1")]
    )
    upper = np.triu_indices(len(ntk))

    def batch(seeds, count):
        *hidden, top = initialise(network, outputs, count, np.random.default_rng(seeds))
        start = Pass(network, [*hidden, top], learning_rates(network), inputs)
        z = start.z[-1].reshape(count, -1, 1)
        controls = np.hstack(
            [np.ones((count, 1)), (start.ntk() - ntk)[:, *upper], (z * z.mT - metric)[:, *upper]]
        )
        trained = (train(network, [*hidden, sign * top], targets, prediction.learning) for sign in (1, -1))
        moved = np.array([forward(network, each, test)[1][-1] for each in trained]) - leading[0]
        return controls, np.stack([moved.mean(axis=0), (moved**2).mean(axis=0) - leading[1]], axis=1)

    batches = run_batches(batch, pairs, max(4, 20_000 // n), seed=n)
    controls, values = map(np.concatenate, zip(*batches))
    fitted, squares, *_ = np.linalg.lstsq(controls, values.reshape(pairs, -1))
    return n * fitted[0].reshape(leading.shape), n * np.sqrt(squares).reshape(leading.shape) / pairs


def compared(prediction, measured, errors):
    print(
        "| quantity | test | output | coefficient of 1/n | real networks |\n| --- | --- | --- | --- | --- |"
    )
    series = np.array([prediction.mean[..., 1], prediction.variance[..., 1]])
    for at in np.ndindex(series.shape):
        name = ("mean", "variance")[at[0]]
        print(f"| {name} | {at[1]} | {at[2]} | {series[at]:.4f} | {measured[at]:.3f} ± {errors[at]:.3f} |")
        yield abs(measured[at] - series[at]) / errors[at]


def wide():
    """One hidden layer of width 2048, trained to convergence."""
    network = DEEP.replace(depth=2, inputs=[[1.5, 0.3], [-0.45, 1.65]])
    prediction = wk.predict(network, [1.5, -1], [[1.35, -1.2]], eta=0.4)
    return compared(prediction, *coefficients(prediction, 2048, 15_000))


def deep():
    """Depth 3 and two outputs, trained to convergence. Two widths together cancel the term in 1/n^2."""
    prediction = wk.predict(DEEP, TARGETS, TEST, eta=0.3)
    (narrow, narrow_error), (broad, broad_error) = (coefficients(prediction, n, 5000) for n in (48, 96))
    return compared(prediction, 2 * broad - narrow, np.hypot(2 * broad_error, narrow_error))


if __name__ == "__main__":
    comparison = {each.__name__: each for each in (every_method, wide, deep)}[sys.argv[1]]
    sys.exit(bool(max(comparison()) > MOST_ERRORS))
