"""The sampler against exact averages over the weights, which share no code with it."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

from naive_network import AnyWidth, Layer
from naive_tensors import COVARIANCES, NetworkValues
from random_network import nonzero_question
from wickery.cli import main
from wickery.errors import WickeryError
from wickery.numeric.network import Network
from wickery.numeric.simulate import simulate, with_error
from wickery.progress import listener

INPUTS = [(1, Fraction(1, 2)), (Fraction(1, 2), Fraction(-3, 4))]
RELU = Network(3, "relu", INPUTS, width=8)


def twins(widths, bend=Fraction(1, 8)):
    """A narrow network whose layers all differ. Its top layer is as wide as its first."""
    depth, sigma = len(widths) + 1, (Fraction(1, 4), 1, bend)
    layers = {
        l: Layer(Fraction(l + 2, 5), Fraction(1, 4 * l), Fraction(l, 2), Fraction(1, l), sigma)
        for l in range(1, depth + 1)
    }
    exact = AnyWidth(INPUTS, layers, dict(enumerate([*widths, widths[0]], 1)), depth)
    return exact, Network(
        depth, f"1/4 + z + {bend} z^2", INPUTS, "(l + 2)/5", "1/(4 l)", "l/2", "1/l", widths
    )


def assert_near(measured, exact, resolution):
    assert abs(measured.mean - exact) <= 4 * measured.error + 1e-12, measured.question
    assert measured.error < resolution * abs(exact), "too noisy to show a wrong factor"


@pytest.mark.parametrize("name", ["G", "H", "G1", "H1", "V6", *COVARIANCES])
def test_named_tensors_of_a_narrow_network(name):
    exact, network = twins([8, 6], Fraction(1, 2 if name[-1] == "1" else 8))
    samples = (0, 0) if name[0] in "GH" else (0, 1, 1, 0, 1, 1)[: 6 if name == "V6" else 4]
    measured = simulate(
        f"{name}[{','.join(map(str, samples))}]", network, networks=100_000 if name[-1] in "16" else 8000
    )
    assert_near(measured, float(NetworkValues(exact).named(name, "", samples)), 0.125)


def test_random_correlators():
    pulls, resolved = [], 0
    for seed in range(40):
        exact, network = twins([3, 4] if seed % 2 else [3])
        question, free, value = nonzero_question(
            seed, exact, 4, (0, 0, 1) if seed % 2 else (0,), avoid=r"^[fg]\("
        )
        numbered = re.sub(
            r"(?<=[\[,;])\w+(?=[\],;.])", lambda m, free=free: str(free.get(m[0], m[0])), question
        )
        measured = simulate(numbered, network, networks=20_000, seed=seed)
        assert abs(measured.mean - value) <= 4.5 * measured.error + 1e-12, numbered
        resolved += measured.error < abs(value) / 8
        pulls += [(measured.mean - value) / measured.error] if measured.error > 1e-12 else []
    assert resolved >= 20
    assert 0.7 < np.std(pulls) < 1.3


def test_a_cumulant_has_no_bias_and_an_honest_error_even_from_few_networks():
    """With Cb = 0, a linear network of depth 2 has Cov[z0^2, z1^2] = 2 K^2/n."""
    network = Network(2, "linear", [[1.0]], width=2)
    runs = [
        simulate("Cov[z[0,0]^2, z[1,0]^2] + 5 E[b[0]]", network, networks=3000, seed=s) for s in range(50)
    ]
    means, errors = np.array([(run.mean, run.error) for run in runs]).T
    assert abs(means.mean() - 1) < 4 * means.std() / 50**0.5
    assert 0.75 < np.sqrt((errors**2).mean()) / means.std() < 1.33
    # The square of a sample's mean would give 1/10 here.
    squares = [simulate("E[z@1[0,0]]^2", network, width=1, networks=10, seed=s).mean for s in range(200)]
    assert abs(np.mean(squares)) < 0.04


def test_rare_large_networks_are_pointed_out():
    """A linear network has E[z^4] = 3 (1 + 2/n)^(L - 1). When it is deep and narrow, a sample falls short."""
    network = Network(8, "linear", [[1.0]], width=4)
    runs = [simulate("E[z[0,0]^4]", network, networks=1000, seed=seed) for seed in range(15)]
    astray = [run for run in runs if abs(run.mean - 3 * 1.5**7) > 3 * run.error]
    assert astray and all(run.cautions for run in astray)
    assert not simulate("E[z[0,0]^2]", RELU.replace(width=32), networks=2000).cautions


def test_free_samples_are_axes_in_the_order_typed():
    whole = simulate("Cov[z[0,b]^2, z@2[0,a]^2]", RELU, networks=500)
    assert whole.indices == ("b", "a")
    assert whole.mean[1, 0] == pytest.approx(simulate("Cov[z[0,1]^2, z@2[0,0]^2]", RELU, networks=500).mean)


def test_free_neurons_are_sampled_for_each_way_to_coincide():
    measured = simulate("E[z[i,a] z[j,a] z[0,a]^2]", Network(1, "linear", [1, 2], width=3))
    assert [tuple(case.values()) for case in measured.cases] == [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)]
    assert (abs(measured.mean - np.outer([3, 0, 0, 1, 0], [1, 16])) < 4 * measured.error).all()


def test_a_ratio_of_averages_has_the_error_of_the_ratio():
    network = Network(2, "linear", [[3.0]], width=8)
    assert_near(simulate("E[z[0,0]^4]/E[z[0,0]^2]^2", network), 3 * (1 + 2 / 8), 0.02)
    same = simulate("1/(1 + G[0,0]/G[0,0])", network, networks=100)
    assert (same.mean, same.error) == (pytest.approx(1 / 2), 0)


def test_constants_sums_and_traces():
    network = Network(2, "tanh", INPUTS, cw=2, cb=0, width=5)
    assert simulate("sum[a](K@1[a,a]) + n N", network).mean == pytest.approx(1.25 + 0.8125 + 10)
    assert_near(simulate("E[tr((W W^T)^2)]", network), 4 * 11, 0.01)  # CW^2 (2 n + 1)
    assert_near(simulate("sum[i,j](E[z@1[i,0]^2 z@1[j,0]^2])", network), 1.25**2 * 35, 0.03)


def test_the_seed_decides_the_result_and_the_executor_does_not():
    def run(**options):
        measured = simulate("Var[H[0,0;0,1]]", RELU, networks=1111, **options)
        return measured.mean, measured.error

    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(3) as three:
        assert run() == run(executor=one) == run(executor=three) != run(seed=1)


def test_a_dask_cluster_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    network = Network(3, "gelu", INPUTS, cw=2, cb="0.1", lambda_b="1/l", width=8)
    local = {
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(2, threads_per_worker=1, **local) as cluster,
        cluster.get_client() as client,
    ):
        remote = simulate("E[dH[0,0,1;a,1,0] z[1,1]]", network, networks=600, executor=client.get_executor())
    here = simulate("E[dH[0,0,1;a,1,0] z[1,1]]", network, networks=600)
    assert (remote.mean.tolist(), remote.error.tolist()) == (here.mean.tolist(), here.error.tolist())


def test_progress_is_reported_up_to_the_last_network():
    seen = []
    token = listener.set(lambda job, done, total: seen.append(done))
    simulate("E[z[0,0]^2]", RELU, networks=1000)
    listener.reset(token)
    assert seen == sorted(seen) and len(seen) > 5 and seen[-1] == 1000


def test_it_loads_none_of_the_algebra_that_it_is_to_test():
    script = (
        "import sys, wickery as wk;"
        "wk.simulate('G1[0,0]', wk.Network(2, 'tanh', [1], 1, 0), width=2, networks=10);"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "wickery.numeric.sampling" in loaded
    assert not re.findall(r"wickery\.(?:algebra|reading|network|wick|numeric\.(?:series|gaussian))\b", loaded)


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        ("E[z[0,7]^2]", {}, "no sample 7"),
        ("z[0,0]", {}, "differs from one network"),
        ("E[z[i,i]^2]", {}, "both a neuron and a sample"),
        ("E[W@1[0,j]^2]", {}, "free component"),
        ("E[perms[a,b](z[0,a] z[1,b])]", {}, "perms"),
        ("E[f(z[0,0])]", {}, "symbolic"),
        ("E[z@0[0,0]]", {}, "no layer 0"),
        ("E[H[0,0;0]]", {}, "takes 2 or 4 indices"),
        ("E[grad[e](z[0,0])]", {}, "occurs once"),
        ("E[dH[0,0,0;0,0,0] z[0,0]]", {}, "delta function"),
        ("R[0,0,0,0]", {}, "delta function"),
        ("E[z[0,0] z[1,0] z[2,0]]", {"width": 2}, "3 different neurons"),
        ("E[1/z[0,0]]", {}, "Only a constant or an average"),
        ("1/E[z[0,0]]", {}, "cannot tell from zero"),
        ("E[z@4[0,0]]", {}, "no layer 4"),
        (f"G[a,b]{''.join(f' G[a{k},a]' for k in range(15))}", {}, "131,072 entries"),
        ("E[Cw]", {}, "Did you mean CW"),
        ("E[z[0,0]^2]", {"width": 10**6}, "the limit is 2 GB"),
        ("E[z[0,0]^2]", {"networks": 1}, "number of networks"),
        ("E[z[0,0]^2]", {"seed": -1}, "seed"),
    ],
)
def test_refusals(question, options, message):
    with pytest.raises(WickeryError, match=message):
        simulate(question, RELU, **options)


@pytest.mark.parametrize(
    ("mean", "error", "text"),
    [(1.23456, 0.0123, "1.235 +- 0.012"), (12347, 678, "(1.235 +- 0.068)e4"), (0.5, 0, "0.5 +- 0")],
)
def test_a_mean_is_printed_to_the_digits_of_its_error(mean, error, text):
    assert with_error(mean, error) == text


def test_the_command_prints_the_result_with_its_conventions(tmp_path, capsys):
    (tmp_path / "x.csv").write_text("x\n1\n")
    words = [
        "simulate",
        "V[0,0,0,0]",
        "--depth",
        "2",
        "--activation",
        "relu",
        "--inputs",
        str(tmp_path / "x.csv"),
    ]
    with pytest.raises(SystemExit, match="0"):
        main([*words, "--width", "16", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert abs(result["mean"] - 20) < 4 * result["error"] < 4
    assert "scale-invariant critical point" in " ".join(result["conventions"])
    with pytest.raises(SystemExit, match="2"):
        main(words)
    assert "--width" in capsys.readouterr().err
