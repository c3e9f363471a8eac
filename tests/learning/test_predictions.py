from itertools import product

import linear_ensemble
import numpy as np
import pytest

import wickery as wk
from wickery.learning.algorithm import Algorithm
from wickery.learning.experiment import Training, experiment
from wickery.learning.task import read_task
from wickery.numeric.evaluate import tensors

INPUTS, TARGETS, TEST = np.array([[1.5, 0.3], [-0.45, 1.65]]), np.array([[1.5], [-1.0]]), [[1.35, -1.2]]
TWO_OUTPUTS = np.array([[1.5, 0.2], [-1.0, 0.7]])
SHALLOW = wk.Network(2, "tanh", INPUTS, cw=1.5, cb=0.1, lambda_w=1, lambda_b=0.5)
DEEP = SHALLOW.replace(depth=3, inputs=[[1, 0.5, -0.25], [0.5, -1, 0.75]])
DEEP_TEST = [[-0.25, 0.75, 1]]


@pytest.mark.parametrize(
    ("task", "options", "mean"),
    [
        ((SHALLOW, TARGETS, TEST), {"eta": 0.4}, [1.5223135, 1.7249023]),
        ((SHALLOW, TARGETS, TEST), {"eta": 0.05}, [1.5223135, 1.0679121]),
        ((SHALLOW, TARGETS, TEST), {"method": "bayes"}, [1.6631211, -0.2828307]),
        ((DEEP, [1, -0.5], DEEP_TEST), {"eta": 0.3}, [0.2074446, 0.1902376]),
        ((DEEP, [1, -0.5], DEEP_TEST), {"method": "bayes"}, [0.1441311, 0.1393517]),
    ],
)
def test_means_known_from_independent_quadrature(task, options, mean):
    assert wk.predict(*task, **options).mean[0, 0] == pytest.approx(mean, rel=1e-5)


@pytest.mark.parametrize(
    ("method", "steps", "converged"),
    [("gd", 1, 0), ("gd", 4, 0), ("gd", None, 70), ("flow", 2, 0), ("newton", 1, 0), ("newton", None, 5)],
)
def test_means_and_variances_are_those_of_all_linear_networks(method, steps, converged):
    inputs, test = np.array([[1, 0.5, -0.3], [0.4, -1, 0.7]]), np.array([[-0.3, 0.8, 1], [1, 1, 0]])
    network = wk.Network(2, "linear", inputs, cw=1, cb=0, lambda_b=0)
    predicted = wk.predict(network, TWO_OUTPUTS, test, method=method, eta=0.9, steps=steps)
    exact = linear_ensemble.series(inputs, TWO_OUTPUTS, test, method, 0.9, steps or converged)
    assert np.array([predicted.mean, predicted.variance]) == pytest.approx(exact, abs=2e-5)


@pytest.mark.parametrize(("activation", "noise"), [("tanh", 0), ("relu", 0.1)])
def test_bayes_is_the_gaussian_process_averaged_over_its_kernel(activation, noise):
    network = DEEP.replace(activation=activation)
    found = tensors(network.replace(inputs=[*network.inputs, *DEEP_TEST]), ["K", "G1", "V"])

    def weighted(metric):
        """The evidence, times 1, times the posterior means, and times the second moments."""
        seen = metric[:2, :2] + noise * np.eye(2)
        gain = np.linalg.solve(seen, metric[:2, 2])
        evidence = np.exp(-np.sum(TWO_OUTPUTS * np.linalg.solve(seen, TWO_OUTPUTS)) / 2)
        mean, variance = gain @ TWO_OUTPUTS, metric[2, 2] - gain @ metric[:2, 2]
        return evidence / np.linalg.det(2 * np.pi * seen) * np.array([1, *mean, *(variance + mean**2)])

    def at(n):
        """A metric with the right mean and covariance, in place of the network's."""
        values, vectors = np.linalg.eigh(found["V"].reshape(9, 9) * 9 / n)
        shifts = (vectors * np.sqrt(np.abs(values))).T.reshape(9, 3, 3)
        metrics = [found["K"] + found["G1"] / n + sign * shift for shift, sign in product(shifts, (1, -1))]
        total, *rest = np.mean([weighted(metric) for metric in metrics], axis=0)
        mean, square = np.reshape(rest, (2, 2)) / total
        return np.array([*mean, *(square - mean**2), np.log(total)])

    predicted = wk.predict(network, TWO_OUTPUTS, DEEP_TEST, method="bayes", noise_variance=noise)
    series = np.vstack([predicted.mean[0], predicted.variance[0], predicted.log_evidence])
    assert series[:, 0] == pytest.approx(at(np.inf), rel=1e-9)
    assert series[:, 1] == pytest.approx((4 * at(2e5) - at(1e5) - 3 * at(np.inf)) * 1e5, rel=1e-5)


def test_the_bayesian_mean_has_three_diagrams_of_the_vertex():
    drawn = wk.predict(SHALLOW, TARGETS, TEST, method="bayes").diagrams()
    of_vertex = [diagram for diagram in drawn if "V[" in diagram.algebra]
    assert sorted(2 * diagram.coefficient for diagram in of_vertex) == [-2, -1, 1]
    assert len(drawn.diagrams) == 4


@pytest.mark.parametrize(
    "options",
    [
        {"eta": 0.3, "steps": 3, "networks": 6000},
        {"method": "bayes", "noise_variance": 0.05, "networks": 2000},
    ],
    ids=["gd", "bayes"],
)
def test_real_networks_agree_at_depth_three_with_two_outputs(options):
    # The networks are wide enough that the term in 1/n^2 lies below the errors.
    network, test = DEEP.replace(width=[48, 96]), [*DEEP_TEST, [1.2, 0, -0.8]]
    predicted = wk.predict(network, TWO_OUTPUTS, test, simulate=True, **options)
    (run,), theory = predicted.simulations, predicted.at(48)
    for name in predicted.shares:
        measured, error = getattr(run, name), getattr(run, f"{name}_error")
        assert np.all(np.abs(measured - getattr(theory, name)) < 3.5 * error), name
    from_infinite_width = np.abs(run.mean - predicted.mean[..., 0]) / run.mean_error
    assert from_infinite_width.max() > 4


def test_shares_add_up_and_vanish_where_they_must():
    predicted = wk.predict(SHALLOW, TWO_OUTPUTS, TEST, eta=0.4)
    shares = predicted.shares
    assert sum(shares["variance"].values()) == pytest.approx(predicted.variance[..., 1])
    assert all(shares["mean"][source].all() for source in ("NTK's fluctuation", "dNTK", "ddNTKs"))
    assert not shares["mean"]["metric's mean"].any()


@pytest.mark.parametrize("method", ["gd", "flow", "newton", "bayes"])
def test_the_training_set_is_fitted_exactly(method):
    predicted = wk.predict(SHALLOW, TARGETS, method=method)
    assert predicted.mean[..., 0] == pytest.approx(TARGETS)
    assert not predicted.mean[..., 1].any() and not predicted.variance.any()


def test_no_steps_leave_the_prior():
    predicted = wk.predict(DEEP, TARGETS, DEEP_TEST, steps=0)
    prior = tensors(DEEP.replace(inputs=DEEP_TEST), ["K", "G1"])
    assert not predicted.mean.any()
    assert predicted.variance[0, 0] == pytest.approx([prior["K"][0, 0], prior["G1"][0, 0]])


def test_a_far_test_input_is_predicted_and_spoils_no_other():
    """Without biases, a ReLU network's output is proportional to its input."""
    network, near = DEEP.replace(activation="relu", cb=0), np.array(DEEP_TEST)
    alone, both = (wk.predict(network, TARGETS, x, method="bayes") for x in (near, [*1e7 * near, *near]))
    assert both.mean == pytest.approx(np.vstack([1e7 * alone.mean, alone.mean]))
    assert both.variance == pytest.approx(np.vstack([1e14 * alone.variance, alone.variance]))


def test_test_inputs_do_not_affect_each_other():
    test = np.random.default_rng(0).normal(size=(5, 2))
    together, alone = (wk.predict(SHALLOW, TARGETS, rows, method="bayes") for rows in (test, test[3:4]))
    assert together.variance[3:4] == pytest.approx(alone.variance)


def test_infinite_width_needs_no_ddntk():
    network = SHALLOW.replace(activation="relu")
    ntk = tensors(network.replace(inputs=[*INPUTS, *TEST]), ["Theta"])["Theta"]
    regression = ntk[2:, :2] @ np.linalg.solve(ntk[:2, :2], TARGETS)
    assert wk.predict(network, TARGETS, TEST, order=0).mean == pytest.approx(regression[..., None])


def test_a_seed_gives_the_same_simulation():
    first, second, other = (
        wk.predict(SHALLOW.replace(width=32), TARGETS, TEST, order=0, simulate=True, networks=40, seed=seed)
        for seed in (1, 1, 2)
    )
    assert first.simulations[0].mean == second.simulations[0].mean != other.simulations[0].mean


def test_a_wrong_gain_does_not_bias_the_simulated_variance():
    task, algorithm = read_task(SHALLOW.replace(width=16), TARGETS, TEST), Algorithm("gd", 0.3, 2)
    plain, skewed = (
        experiment(task, Training(algorithm, np.array([gain])), 8000, 0, None) for gain in ([0, 0], [-1, 1])
    )
    assert abs(plain.variance - skewed.variance) < 3 * np.hypot(plain.variance_error, skewed.variance_error)
    assert skewed.variance_error < 0.2 * skewed.variance


TWINS = SHALLOW.replace(inputs=[[1, 0.5], [1, 0.5]])


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ((SHALLOW, TARGETS), {"eta": 50}, r"diverges with eta = 50(?s:.*)up to \d"),
        ((TWINS, TARGETS), {}, "singular"),
        ((TWINS, TARGETS), {"method": "bayes"}, "singular(?s:.*)noise-variance"),
        ((SHALLOW.replace(inputs=[[1, 0.5], [1, 0.5002]]), TARGETS, TEST), {}, "nearly singular"),
        ((SHALLOW, [1, 2, 3]), {}, "targets do not match"),
        ((SHALLOW, TARGETS, [[1, 2, 3]]), {}, "test inputs do not match"),
        ((SHALLOW.replace(activation="relu"), TARGETS), {}, "ddNTK of relu"),
        ((SHALLOW.replace(activation="elu"), TARGETS), {"method": "flow"}, "ddNTK of elu"),
        ((SHALLOW.replace(inputs=np.eye(100)), np.ones(100)), {}, "limit"),
        ((SHALLOW, TARGETS), {"method": "bays"}, "bayes"),
        ((SHALLOW, TARGETS), {"method": "bayes", "eta": 1}, "no steps"),
        ((SHALLOW, TARGETS), {"noise_variance": 1}, "belongs to"),
        ((SHALLOW, TARGETS), {"method": "bayes", "noise_variance": -1}, "noise variance"),
        ((SHALLOW, TARGETS), {"order": 2}, "order 2"),
        ((SHALLOW, TARGETS), {"simulate": True}, "width"),
        ((SHALLOW.replace(width=8), TARGETS), {"simulate": True, "eta": 1e-7}, "steps"),
        ((SHALLOW, 1e200 * TARGETS, TEST), {}, "too large"),
    ],
)
def test_refusals_name_their_cause(task, options, cause):
    with pytest.raises(wk.WickeryError, match=cause):
        wk.predict(*task, **options)


def test_the_rate_that_a_refusal_offers_is_the_largest():
    with pytest.raises(wk.WickeryError) as refusal:
        wk.predict(SHALLOW, TARGETS, TEST, eta=50)
    offered = float(refusal.value.fix.split()[-1].rstrip("."))
    assert np.isfinite(wk.predict(SHALLOW, TARGETS, TEST, eta=offered, order=0).mean).all()
    with pytest.raises(wk.WickeryError, match="diverges"):
        wk.predict(SHALLOW, TARGETS, TEST, eta=offered * 1.0002, order=0)
