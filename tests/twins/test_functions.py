"""The diagrams of symbolic functions. Their sums are compared with numbers in test_gaussian_twin.py."""

import pytest

import wickery as wk
from wickery.errors import WickeryError

QUARTIC = "-sum[p,q,r,s,i,j](v[(p,q),(r,s)] z[i,p] z[i,q] z[j,r] z[j,s])/8"


def test_a_field_differentiates_a_function():
    assert wk.expand("<z[i,a] f(z[j,b])>").algebra == "delta[i,j] G[a,b] <f'(z[b])>"


def test_summed_functions_are_partitioned_by_neuron():
    found = [(d.multiplicity, d.n_power, d.algebra) for d in wk.expand("<sum[i](f(z[i,a]))^3>")]
    assert sorted(found) == [
        (1, 1, "n <f(z[a]); f(z[a]); f(z[a])>"),
        (1, 3, "n^3 <f(z[a])>^3"),
        (3, 2, "3 n^2 <f(z[a])> <f(z[a]); f(z[a])>"),
    ]


def test_lines_end_on_the_blobs():
    (diagram,) = wk.expand("<f(z[0,a]); g(z[1,b])>", action=QUARTIC, vertices=1)
    # Either half of the vertex may go to f. Each blob's two lines may change places.
    assert (diagram.multiplicity, diagram.symmetry) == (2, 4)
    blobs = [number for number, node in enumerate(diagram.shape.nodes) if node.kind == "blob"]
    assert [diagram.graph.degree(number) for number in blobs] == [2, 2]


def test_relabellings_are_grouped():
    expansion = wk.expand("<f(z[i,a]) f(z[j,b]) f(z[k,c]) f(z[m,d])>", perms=True)
    assert sorted(diagram.perms for diagram in expansion) == [1, 1, 3, 4, 6]


def test_a_picture_holds_only_what_was_typed():
    for diagram in wk.expand("<z[k,c] sum[i](f(z[i,a]))^2 g(z[j,a], z[j,b])>"):
        assert {node.kind for node in diagram.shape.nodes} == {"field", "blob"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"action": "sum[j](sigma[j,b])"}, "action holds a symbolic function"),
        ({"gaussian": "z[i,a:N] z[j,b:N] = C[i,j,a,b]"}, "default z"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(WickeryError, match=cause):
        wk.expand("<sigma[i,a] z[j,b]>", **options)
