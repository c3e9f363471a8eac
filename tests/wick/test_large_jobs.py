"""Jobs that run compiled and on all cores, and those that are refused."""

from fractions import Fraction
from math import factorial, prod

import pytest

import wickery as wk
from wickery import json_listing, progress
from wickery.algebra import compiled
from wickery.errors import WickeryError
from wickery.reading.problem import read
from wickery.wick import search
from wickery.wick.expand import expand_gaussian

QUARTIC = "sum[x](z[x]^4)/24"
VECTOR = "sum[x](sum[i](z[i,x]^2)^2)/8"


def expand(question, action=None, vertices=0, gaussians=(), **options):
    return expand_gaussian(read(question, gaussians, action), vertices, **options)


def two_point_series(orders):
    """<z^2> of one variable with the quartic action, as the quotient of two series of moments."""

    def moments(legs):
        return [
            Fraction(prod(range(1, 4 * k + legs, 2)), (-24) ** k * factorial(k)) for k in range(orders + 1)
        ]

    series, vacuum = [], moments(0)
    for k, moment in enumerate(moments(2)):
        series.append(moment - sum(series[j] * vacuum[k - j] for j in range(k)))
    return series


def test_every_symmetry_factor_adds_up_to_the_series_of_one_variable():
    orders = expand("<z[a]; z[b]>", QUARTIC, 9).orders
    assert [row.weight for row in orders] == two_point_series(9)
    assert [row.diagrams for row in orders[-2:]] == [27_607, 180_148]


@pytest.mark.parametrize(
    ("question", "action", "vertices", "diagrams"),
    [("<z[a]; z[b]; z[c]; z[d]>", QUARTIC, 7, 72_314), ("<z[i,a]; z[j,b]>", VECTOR, 6, 78_990)],
)
def test_counts_that_form_gives(question, action, vertices, diagrams):
    assert expand(question, action, vertices).orders[-1].diagrams == diagrams


def test_plain_and_compiled_walks_list_the_same(monkeypatch):
    def listed():
        symmetric = ["X[(i,j)] X[(k,l)] = 2 delta[i,k] delta[j,l] + 2 delta[i,l] delta[j,k]"]
        expansion = expand("<X[0,i]; X[1,j]>", "tr(X^3)", 2, symmetric)
        return [(d.symmetry, d.n_power, d.algebra) for d in expansion]

    expand("<z[a]; z[b]>", QUARTIC, 8).orders  # noqa: B018
    assert search.KERNEL.native
    native = listed()
    monkeypatch.setattr(search.KERNEL, "native", None)
    monkeypatch.setattr(compiled, "SECONDS_BEFORE_LOADING", float("inf"))
    assert listed() == native != []


@pytest.mark.parametrize(
    ("question", "action", "vertices", "way_forward"),
    [
        ("<sum[i](z[i,a]^2)^100>", None, 0, "--total"),
        (f"<{' '.join(f'z[a{k}]' for k in range(30))}>", None, 0, "--perms"),
        ("<z[a]; z[b]>", QUARTIC, 10, "--summary"),
    ],
)
def test_too_many_diagrams_are_refused_before_the_first(question, action, vertices, way_forward):
    with pytest.raises(WickeryError, match="more than 500,000 diagrams") as refusal:
        next(iter(expand(question, action, vertices)))
    assert way_forward in refusal.value.fix


def test_a_search_among_diagrams_that_all_vanish_is_refused():
    assert expand("<z[0,a]; z[1,b]>", VECTOR, 4).orders == ()
    with pytest.raises(WickeryError, match="come to nothing"):
        expand("<z[0,a]; z[1,b]>", VECTOR, 20).orders  # noqa: B018


def test_too_many_to_count_or_to_sum():
    with pytest.raises(WickeryError, match="more than 20,000,000 diagrams"):
        expand("logZ", QUARTIC, 40).orders  # noqa: B018
    with pytest.raises(WickeryError, match="This sum has more than"):
        expand("logZ", QUARTIC, 40).total  # noqa: B018


def test_a_very_long_trace_is_refused_before_any_work():
    problem = read("<tr(X^600)>", ["X[i,j] X[k,l] = delta[i,l] delta[j,k]"])
    with pytest.raises(WickeryError, match="500 that differ"):
        expand_gaussian(problem).orders  # noqa: B018
    with pytest.raises(WickeryError, match="This sum has more than"):
        expand_gaussian(problem).total  # noqa: B018


@pytest.mark.parametrize(
    ("question", "diagrams"),
    [("<z[a] z[b] z[c] z[d]>", 3), (f"<{' '.join(f'z[a{k}]' for k in range(14))}>", 135_135)],
)
def test_a_limit_is_exact(question, diagrams):
    assert expand(question, limit=diagrams).orders[0].diagrams == diagrams
    with pytest.raises(WickeryError, match="a higher --limit"):
        expand(question, limit=diagrams - 1).orders  # noqa: B018


@pytest.mark.parametrize("options", [{"vertices": -1}, {"vertices": 10**6}, {"limit": 0}])
def test_options_out_of_range(options):
    with pytest.raises(WickeryError, match="must be"):
        expand("logZ", QUARTIC, **options)


def test_a_long_count_reports_how_far_it_is():
    reports = []
    token = progress.listener.set(lambda *report: reports.append(report))
    try:
        expand("<z[a]; z[b]>", QUARTIC, 9).orders  # noqa: B018
    finally:
        progress.listener.reset(token)
    assert any(job == "diagrams" and 0 < done < total < 400_000 for job, done, total in reports if total)


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("<z[a] z[b]>", {"action": QUARTIC, "vertices": 3}),
        ("<z[a]; z[b]; z[c]; z[d]>", {"action": QUARTIC, "vertices": 2, "perms": True}),
        ("<(n - sum[i](z[i,a]^2))^4>", {}),
    ],
)
def test_a_long_json_listing_has_the_same_rows_and_an_equal_sum(question, options, monkeypatch):
    short = json_listing.expansion_json(wk.expand(question, **options))
    monkeypatch.setattr(json_listing, "_WRITTEN_OUT", 2)
    long = json_listing.expansion_json(wk.expand(question, **options))
    assert long["diagrams"] == short["diagrams"] and long["orders"] == short["orders"]
    assert wk.check(question, long["algebra"], **options)
    assert long["total"].count("Sum(") == long["algebra"].count("sum[") == long["latex"].count(r"\sum")
