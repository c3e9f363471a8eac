import pickle
from fractions import Fraction

import pytest

from wickery.errors import WickeryError
from wickery.numeric.network import Network


def network(**changes):
    return Network(**{"depth": 3, "activation": "relu", "inputs": [[1, 0], [0.6, 0.8]]} | changes)


def test_defaults_come_from_the_most_stable_critical_point_and_are_printed():
    gelu = network(activation="gelu")
    assert (gelu.cw(2), gelu.cb(2)) == pytest.approx((1.9830582574, 0.17292239076), rel=1e-9)
    printed = " ".join(gelu.conventions())
    assert "CW and Cb from the activation's half-stable critical point; lambdaW = 1; lambdab = 1" in printed
    assert "By default" not in " ".join(network(cw=1, cb=0, lambda_w=1, lambda_b=1).conventions())


def test_a_hyperparameter_is_a_formula_in_the_layer_and_the_depth():
    net = network(cw="2/l", lambda_b="l/L", lambda_w=Fraction(1, 3), cb=0.2)
    assert [net.cw(4), net.lambda_b(2)] == pytest.approx([0.5, 2 / 3])
    assert (net.lambda_w.exact(1), net.cb.exact(1)) == (Fraction(1, 3), Fraction(1, 5))
    assert net.replace(depth=4).lambda_b(2) == 0.5
    assert pickle.loads(pickle.dumps(net)).cw(4) == 0.5


def test_widths():
    net = network(width="64, 128")
    assert [net.width(layer) for layer in range(4)] == [2, 64, 128, 64]
    assert (net.n, net.ratio(2), network(width=5).widths) == (64, Fraction(1, 2), (5, 5))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"depth": 0}, "depth cannot be 0"),
        ({"depth": "n"}, "name n is taken"),
        ({"width": [4, 4, 4]}, "3 widths for a network of depth 3"),
        ({"width": 2.5}, "width cannot be 2.5"),
        ({"cw": -1}, "CW = -1 is -1 in layer 1"),
        ({"cb": "1/(l - 1)"}, "in layer 1"),
        ({"lambda_w": "k"}, "In lambdaW: This formula has no name k"),
        ({"cw": [1, 2]}, "CW is a list"),
        ({"activation": "sigmoid"}, "no critical point"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(WickeryError, match=message):
        network(**changes)
