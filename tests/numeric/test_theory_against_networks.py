"""evaluate and simulate share only the parser and the activations, so each checks the other."""

import json
import math

import pytest

from wickery.cli import main
from wickery.errors import WickeryError
from wickery.numeric.comparison import at_widths, compare
from wickery.numeric.evaluate import evaluate
from wickery.numeric.network import Network
from wickery.numeric.simulate import simulate

RESOLUTION = 1 / 8  # so a factor of 2 that is missing lies 8 errors away
INPUTS = [[1.2, 0.4, -0.6], [0.9, 0.7, -0.1], [-0.9, 0.2, 0.8]]


def assert_agreement(question, network, order):
    """Sample until the error is small enough to matter."""
    theory, networks = evaluate(question, network, order).at(), 3000
    while (measured := simulate(question, network, networks=networks)).error > RESOLUTION * abs(theory):
        networks = math.ceil(1.2 * networks * (measured.error / RESOLUTION / theory) ** 2)
        assert networks < 500_000
    assert abs(measured.mean - theory) < 3.5 * measured.error


@pytest.mark.parametrize("name", ["G", "H", "G1", "H1"])
@pytest.mark.parametrize(("activation", "cw", "other"), [("tanh", 1, 1), ("gelu", 2, 2), ("relu", 2, 2)])
def test_means(name, activation, cw, other):
    """Their corrections are small beside the noise, and stand out best in a narrow network."""
    network = Network(3, activation, INPUTS, cw, 0, "l/2", "1/l", width=6)
    assert_agreement(f"{name}[0,{other}]", network, 1 if name.endswith("1") else 2)


@pytest.mark.parametrize(
    ("activation", "name"),
    [(sigma, name) for sigma in ("tanh", "gelu") for name in ["V6", *"VABDFPQRSTU"]]
    + [("relu", name) for name in ["V6", *"VABDF"]],
)
def test_fluctuations(activation, name):
    question = f"{name}[0,1,0,0{',1,1' * (name == 'V6')}]"
    network = Network(3, activation, INPUTS, 2, 0.1, "l/2", "1/l", width=24 if name == "V6" else 16)
    assert_agreement(question, network, 1)


@pytest.mark.parametrize(
    "question",
    [
        "Cov[z[0,0] z[1,1], H[0,1;1,0]]",
        "E[ddIIH[0,0,1,1;0,1,1,1]]",
        "E[W[0,1] z[0,1] sigma@2[1,0]]",
        "F[0,1,1,0]",
    ],
)
def test_unequal_widths(question):
    assert_agreement(
        question, Network(3, "tanh", INPUTS, "1 + l/2", 0.1, width=[24, 8]), 2 - question.startswith("F")
    )


def test_a_comparison_keeps_the_ratios_of_the_layers():
    network = Network(3, "tanh", INPUTS, width=[64, 16])
    assert [each.widths for each in at_widths(network, None)] == [(64, 16), (32, 8), (16, 4), (8, 2)]
    with pytest.raises(WickeryError, match="ratios"):
        at_widths(network, [10])
    with pytest.raises(WickeryError, match="index a is free"):
        compare("G[a,a]", network)


def test_the_command_plots_theory_against_width(tmp_path, capsys):
    """A linear network of depth 3 has E[z^4] = 3 (1 + 2/n)^2."""
    (tmp_path / "x.csv").write_text("1\n")
    network = ["--depth", "3", "--activation", "linear", "--inputs", str(tmp_path / "x.csv"), "--width", "16"]
    with pytest.raises(SystemExit, match="0"):
        main(["simulate", "E[z[0,0]^4]", *network, "--json", "-o", str(tmp_path / "width.svg")])
    result = json.loads(capsys.readouterr().out)
    assert [(row["width"], row["theory"]) for row in result["by_width"]] == [(8, 4.5), (16, 3.75)]
    assert abs(result["mean"] - 3 * (9 / 8) ** 2) < 4 * result["error"]
    assert "<svg" in (tmp_path / "width.svg").read_text()
