"""What evaluate prints, returns and plots."""

import json
import shlex

import numpy as np
import pytest

import wickery as wk
from wickery.cli import main

RELU = "--depth 3 --activation relu --inputs one.csv"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.csv").write_text("1\n")
    (tmp_path / "two.csv").write_text("1,0\n0.6,0.8\n")

    def run(command, status=0):
        try:
            code = main(["evaluate", *shlex.split(command)]) or 0
        except SystemExit as stop:
            code = stop.code or 0
        out, err = capsys.readouterr()
        assert code == status, err
        return json.loads(out) if "--json" in command else out + err

    return run


def test_the_text_has_the_series_its_value_and_the_conventions(run):
    lines = run(f'"E[z[0,0]^4]" {RELU} --order 2 --width 10').splitlines()
    assert lines[:2] == ["E[z[0,0]^4] = 12 + 120/n + 300/n^2 + O(1/n^3)", "At n = 10: 27"]
    assert any("CW/n" in line for line in lines) and any("By default" in line for line in lines)


def test_json_has_floats_fractions_and_formulas(run):
    question = f'"E[z[0,0]^4]" {RELU} --order 1 --json'
    assert run(question)["series"] == pytest.approx([12, 120])
    assert run(f"{question} --exact --width 7")["value"] == "204/7"
    assert run(f"{question} --depth M")["series"] == ["12", "60*(M - 1)"]


def test_a_sum_over_neurons_starts_at_its_power_of_n(run):
    found = run(f'"Var[sum[i](z[i,0]^2)]" {RELU} --order 0 --exact --json')
    assert (found["first"], found["series"]) == (-1, ["48", "180"])


def test_the_default_order_is_the_first_that_does_not_vanish(run):
    assert run(f'"Cum[z[0,0]^2, z[1,0]^2, z@1[0,0]^2]" {RELU} --depth 300 --json')["order"] == 2
    assert "odd in the weights" in run(f'"E[z[0,0]^3]" {RELU}')


def test_free_neurons_give_deltas_and_free_samples_give_arrays(run):
    found = run('"E[z[i,a] z[j,b]]" --depth 1 --activation relu --inputs two.csv --exact --json')
    assert found["indices"] == ["a", "b"]
    assert found["series"] == [[["delta(i, j)", "3*delta(i, j)/5"], ["3*delta(i, j)/5", "delta(i, j)"]]]


def test_shares_layers_and_contributions(run):
    options = f'"Theta[0,0]" {RELU} --lambda-b 1/l --exact --shares --layers --contributions'
    found = run(f"{options} --json")
    assert [row["series"] for row in found["layers"]] == [["2"], ["7/2"], ["29/6"]]
    assert found["contributions"] == {"biases": ["1", "1/2", "1/3"], "weights": ["1", "1", "1"]}
    assert [share["series"] for share in found["shares"]] == [["29/6"]]
    rows = [line.split() for line in run(options).splitlines()]
    assert ["2", "7/2"] in rows and ["3", "1/3", "1"] in rows
    assert "Theta[0,1]" in run(f'"K[0,0]" {RELU} --contributions', status=2)


def test_a_value_at_other_widths_takes_their_ratios():
    result = wk.evaluate("E[z[0,0]^4]", wk.Network(3, "relu", [[1]]), order=2)
    assert result.at(width=[10, 20]) == pytest.approx(12 * (1 + 5 / 10) * (1 + 5 / 20))
    with pytest.raises(wk.WickeryError, match="width"):
        result.at()


def test_the_plot_has_a_panel_for_each_order_and_a_curve_for_each_distinct_entry(run, tmp_path):
    result = wk.evaluate("G[a,b]", wk.Network(6, "tanh", [[1, 0], [0.3, 2]]), order=1)
    first, second = result.plot().panels
    assert [len(first.series), len(second.series)] == [3, 3]
    assert np.array_equal(second.series[1].y, [series[1][0, 1] for series in result.layers.values()])
    run(f'"V[0,0,0,0]" {RELU} -o v.svg')
    assert "<svg" in (tmp_path / "v.svg").read_text()
    assert "needs a number" in run(f'"V[0,0,0,0]" {RELU} --depth L -o w.svg', status=2)
