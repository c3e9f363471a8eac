import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from wickery.cli import main

NETWORK = "--depth 2 --activation tanh --cw 1.5 --cb 0.1 --lambda-b 0.5 --inputs x.csv"
PREDICT = f"predict {NETWORK} --targets y.csv --test test.csv"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = {"x": "1.5,0.3\n-0.45,1.65", "y": "1.5\n-1", "test": "1.35,-1.2", "ntk": "2,1\n1,2"}
    for name, rows in (files | {"many": "1,0\n0,1\n1,1\n2,0\n0,2"}).items():
        Path(f"{name}.csv").write_text(rows)

    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        out, err = capsys.readouterr()
        assert (stop.value.code or 0) == status, err
        return err if status else json.loads(out) if "--json" in command else out

    return run


def test_update(run):
    change = run('update "H[i,j;a,b]" --order 2 --json -o change.svg')
    assert [(row["diagrams"], row["weight"]) for row in change["orders"]] == [(2, "-2"), (3, "2")]
    assert "<svg" in Path("change.svg").read_text()


def test_projectors_as_algebra_and_as_arrays(run):
    assert "Z_B[a,b] = X_I[a] X_I[b]/2" in run("projectors --method newton -o newton.tex")
    assert "decay[a] = exp(-h[a] t)" in run("projectors --method flow --steps t")
    solved = run("projectors --method flow --ntk ntk.csv --json")
    assert solved["projectors"]["Z_free"]["value"] == "-1/h_a"
    assert solved["arrays"]["h"] == pytest.approx([1, 3])
    assert np.array(solved["arrays"]["Z_A"]) == pytest.approx(1 / np.array([[2, 4], [12, 18]]))
    assert "Depth 2" in run(f"projectors {NETWORK}")


def test_predict_prints_its_sources_and_conventions(run):
    printed = run(f"{PREDICT} --eta 2/5 --width 100")
    for words in ("1.7249", "1.53956", "dNTK", "ddNTKs", "NTK's fluctuation", "summed", "lambdaW = 1"):
        assert words in printed


def test_predict_beside_real_networks(run):
    result = run(f"{PREDICT} --method bayes --simulate --widths 64,32 --networks 500 --json -o both.svg")
    assert np.shape(result["mean"]) == np.shape(result["variance"]) == (1, 1, 2)
    assert [row["width"] for row in result["simulations"]] == [32, 64]
    leading, correction = result["log_evidence"]
    for row in result["simulations"]:
        assert abs(row["log_evidence"] - leading - correction / row["width"]) < 4 * row["log_evidence_error"]
    assert "<svg" in Path("both.svg").read_text()


def test_many_test_inputs_are_plotted_by_row(run):
    printed = run(f"{PREDICT} --test many.csv --order 0 --width 64 --simulate --networks 30 -o rows.png")
    assert printed.count("+-") == 10 and Path("rows.png").stat().st_size > 5000


def test_bayesian_diagrams_need_no_network(run):
    assert len(run("predict --method bayes --diagrams evidence --json -o evidence.tex")["diagrams"]) == 7
    assert "tikzpicture" in Path("evidence.tex").read_text()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{PREDICT} --eta 50", "eta"),
        (f"{PREDICT} --eta fast", "--eta cannot be fast"),
        (f"{PREDICT} --eta nan", "positive"),
        (f"{PREDICT} --eta -1", "positive"),
        (f"{PREDICT} --targets many.csv", "do not match"),
        (f"{PREDICT} --networks 100", "--simulate"),
        (f"{PREDICT} -o plot.tex", ".svg"),
        (f"{PREDICT} -o plot.svg --form table", "--diagrams"),
        (f"{PREDICT} --diagrams mean", "--method bayes"),
        (f"predict {NETWORK}", "--targets"),
        ("predict --method bayes --diagrams men", "mean"),
        (f"projectors {NETWORK} --ntk ntk.csv", "two kernels"),
        ("projectors --method bayes", "no method"),
    ],
)
def test_refusals(run, command, cause):
    assert cause in run(command, status=2)
    assert not list(Path().glob("plot.*"))
