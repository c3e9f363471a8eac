"""The quartic action that follows from G and V gives the network's own averages through 1/n."""

import pytest

import wickery as wk
from naive_tensors import NetworkValues, order_of, wide_network
from wickery.reading.problem import read, read_claim

COUPLING = "sum[t,u,x,y](Kinv[(p,t)] Kinv[(q,u)] Kinv[(r,x)] Kinv[(s,y)] V[(t,u),(x,y)])/n"
QUARTIC = f"-sum[p,q,r,s,i:2,j:2]({COUPLING} z[i,p] z[i,q] z[j,r] z[j,s])/8"
AVERAGES = {
    "Cov[f(z[0,a]), g(z[1,b])]": "<f(z[0,a]); g(z[1,b])>",
    "Cov[sigma[0,a] sigma'[0,b], z[1,a] f(z[1,b])]": "<sigma[0,a] sigma'[0,b]; z[1,a] f(z[1,b])>",
    "E[z[0,a] z[0,b]]": "<z[0,a] z[0,b]>",
    "E[z[0,a]^3 z[0,b]]": "<z[0,a]^3 z[0,b]>",
}


def average(question, action):
    return wk.expand(question, action=action, vertices=1).algebra


def effective_action():
    """The quadratic coupling takes back what the quartic one adds to the two-point function."""
    shift = average("<z[0,a] z[0,b]>", QUARTIC) + " - G[a,b]"
    return f"sum[a,b,c,d,i:2](Kinv[(a,c)] ({shift}) Kinv[(b,d)] z[i,c] z[i,d])/2 {QUARTIC}"


@pytest.mark.parametrize(("question", "gaussian"), AVERAGES.items())
def test_it_gives_the_networks_averages(question, gaussian):
    claim = average(gaussian, effective_action())
    assert wk.check(question, claim, order=1)

    network, free = wide_network(0, (2, 2, 3), 3), {"a": 0, "b": 1}
    found = NetworkValues(network).total(read_claim(claim, read(question)).polynomial, free)
    assert order_of(found - network.answer(question, free)) == 2


def test_both_couplings_are_needed():
    assert not wk.check("E[z[0,a] z[0,b]]", average("<z[0,a] z[0,b]>", QUARTIC), order=1)
    covariance, connected = next(iter(AVERAGES.items()))
    assert not wk.check(covariance, average(connected, QUARTIC.replace("/8", "/4")), order=1)
