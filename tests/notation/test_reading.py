import pytest

import wickery as wk
from wickery.algebra.arithmetic import subtract
from wickery.notation.parser import parse
from wickery.notation.spelling import spell
from wickery.reading.problem import read

MATRIX = ["X[i,j:m] X[k,l] = delta[i,k] delta[j,l]"]

SAME = [
    ("⟨z[i,α]² σ′[i,β]⟩", "<z[i,alpha]**2 * dsigma[i,beta]>"),
    ("<0.2 z[a]^2>", "<z[a] z[a]>/5"),
    ("<n(n+2) z[a]^2>", "(n^2 + 2 n) <z[a]^2>"),
    ("<sum[i](z[i,a]^2)^2>", "sum[j,k](<z[j,a]^2 z[k,a]^2>)"),
    ("<sum[i](z[0,a]^2)>", "n <z[0,a]^2>"),
    ("<sum[i,j](delta[i,j] z[i,a] z[j,a])>", "<sum[k](z[k,a]^2)>"),
    ("<v[(a,b),(c,d)] z[a]^2>", "<v[(d,c),(b,a)] z[a]^2>"),
    ("<perms[a,b,c](z[a]^2 z[b] z[c])>", "<z[a] z[b] z[c] (z[a] + z[b] + z[c])>"),
    ("E[z[a]^2] <diff[p](diff[q](z[a]^2)) + 1>", "E[z[a]^2] (2 delta[p,a] delta[q,a] + 1)"),
    ("<diff[a,a](sigma[a]^2)>", "2 <sigma'[a]^2 + sigma(z[a]) ddsigma[a]>"),
    ("<diff[b](f(z[a], z[b]))>", "delta[a,b] <f'[1,0](z[a], z[a])> + <f'[0,1](z[a], z[b])>"),
    ("<z[a] <z[b]^2>; z[a] + 1>", "<z[b]^2> <z[a]; z[a]>"),
    ("Var[z[0,a]]", "Cum[z[0,a], z@l[0,a]]"),
    ("E[H[i,j;a,b]^2]", "E[grad[e](z[i,a]) grad[e](z[j,b]) grad[f](z[i,a]) grad[f](z[j,b])]"),
    ("E[(grad[e](z[0,a]) grad[e](z[0,b]))^2]", "E[H[0,0,a,b]^2]"),
    ("E[grad[e](sigma[0,a]) grad[e](z[0,b])]", "E[sigma'[0,a] H[0,0;a,b]]"),
    ("V[a.e,b.f,c.e,d.f]", "B[a,b,c,d]"),
    ("V[c.f,d,a.e.f,b.e]", "Q[a,b,c,d]"),
    ("K[a.e,b.e] G1[a.f,b.f]", "Theta[b,a] H1[a,b]"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_two_spellings_are_read_alike(one, other):
    assert read(one).polynomial and not subtract(read(one).polynomial, read(other).polynomial)


@pytest.mark.parametrize("text", [text for pair in SAME for text in pair])
def test_the_question_as_understood_reads_back(text):
    assert parse(spell(parse(text))) == parse(text)


@pytest.mark.parametrize(
    ("trace", "sums"),
    [
        ("<tr((X X^T)^2)>", "<sum[i,j,p,q](X[i,p] X[j,p] X[j,q] X[i,q])>"),
        ("<tr(X^T X - n)>", "<sum[i,p](X[i,p]^2)> - n m"),
        ("<tr((A X)^T X/n)>", "<sum[i,j,p](A[i,j] X[j,p] X[i,p])>/n"),
    ],
)
def test_a_trace_is_a_sum_with_the_declared_ranges(trace, sums):
    assert not subtract(read(trace, MATRIX).polynomial, read(sums, MATRIX).polynomial)


def test_a_sum_takes_its_range_from_the_slots_of_a_constant_elsewhere():
    assert wk.expand("<sum[p](u[p] z[p]^2)> sum[q](u[q]^0)").algebra.startswith("N ")


def test_a_covariance_gets_the_symmetry_that_it_must_have():
    assert wk.check("<phi[x] phi[y]>", "D[y,x]", gaussian="phi[x] phi[y] = D[x,y]")
    declared = {"gaussian": "X[i,j] X[k,l] = C[i,j,k,l]"}
    assert wk.check("<X[a,b] X[c,d]>", "C[c,d,a,b]", **declared)
    assert not wk.check("<X[a,b] X[c,d]>", "C[b,a,d,c]", **declared)


REFUSED = [
    # The place of the caret is marked with a bar.
    ("<z[a] z|[b>", "never closed"),
    ("<|z[a,b,c] z[a]>", "indices"),
    ("<z[i,a] z[|a,b]>", "both as a neuron and as a sample"),
    ("<u[a] |u[a,b] z[a]>", "1 index elsewhere"),
    ("|z[a]^2 <z[a]^2>", "outside any average"),
    ("<z[a]^|0.5>", "whole number"),
    ("<z[a]^|1001>", "at most 1,000"),
    ("<(|z[a]^1000)^1000>", "at most 10,000 factors"),
    ("(|9^1000)^1000 <z[a]^2>", "bits"),
    ("<z[a]^2>/(|n + 1)", "Only a product of constants can divide"),
    ("<1/|z[a]>", "Only a product of constants can divide"),
    ("<z[a]^2>/|0", "zero"),
    ("<|exp(2 z[a])>", "bare z"),
    ("<|f(z[i,a], z[j,a])>", "one neuron"),
    ("|<z[a] z[i,a]>", "1 index and 2 indices"),
    ("|perms[a,b,c](G[a,b] + u[a] v[b] w[c]) <z[a]^2>", "ambiguous"),
    ("|logZ", "needs an action"),
    ("E[|z@0[0,a]^2]", "layers count from 1"),
    ("E[z@2[0,a] |z[0,a]]", "numbered layers"),
    ("E[|H[0,a,b]]", "H takes 4 indices or 2 indices"),
    ("E[|dH[0,0;a,b]]", "dH takes 6 indices"),
    ("|E[grad[e](z[0,a]) z[0,a]]", "occurs once"),
    ("E[|grad[e](z[0,a])^3]", "occurs 3 times"),
    ("E[grad[e,|e](z[0,a])]", "twice on one factor"),
    ("E[z[0,a]] |<sigma[0,a] sigma[1,a]>", "one neuron"),
]


@pytest.mark.parametrize(("marked", "cause"), REFUSED)
def test_a_refusal_names_the_cause_and_the_place(marked, cause):
    with pytest.raises(wk.WickeryError, match=cause) as refusal:
        wk.expand(marked.replace("|", ""))
    assert refusal.value.place.offset == marked.index("|")


@pytest.mark.parametrize(
    ("expression", "options", "cause"),
    [
        ("<tr(X X)>", {"gaussian": MATRIX}, "do not fit"),
        ("<X[0,1]^2>", {"gaussian": "X[(i,j)] X[(k,l)] = delta[i,k] delta[j,l]"}, "cannot be a covariance"),
        ("<y[0]^2>", {"gaussian": "y[i] y[j] = C[i,k]"}, "k is not on the left"),
        ("<y^2>", {"gaussian": ["y y = 1", "y^2 = 2"]}, "declared already"),
        ("<sigma[i,a]>", {"gaussian": "z[i,a:N] z[j,b] = C[i,a,j,b]"}, "default z"),
        ("E[y^2]", {"gaussian": "y y = 1"}, "belong to Gaussian averages"),
        ("<z[a]^2>", {"order": 1}, "--vertices"),
        ("<z[a]^2>", {"vertices": 1}, "--action"),
        ("E[z[0,a]^2]", {"algebra": "books"}, "Did you mean book"),
        ("E[z[0,a] z[0,b]]", {"algebra": "one-input"}, "one sample"),
        ("E[z[0,a]^2]", {"order": 31}, "at most 30"),
        ("E[z@300[0,a]^2 sigma@1[0,a]]", {}, "200 layers"),
        ("E[z@4[0,a]^2]", {"depth": 3}, "no layer 4"),
        ("K@(l+1)[a,b]", {"cw": "1/l"}, "--depth"),
        ("<(a + b + c + d + e + f + z[a])^99>", {}, "200,000 terms"),
        ("(" * 51 + "<z[a]^2>" + ")" * 51, {}, "50"),
        ("<z[a]^2>" + " " * 1_000_000, {}, "1,000,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_options_and_limits_are_refused_by_name(expression, options, cause):
    with pytest.raises(wk.WickeryError, match=cause):
        wk.expand(expression, **options)


def test_an_average_of_constants_alone_says_so():
    assert "only X. " in wk.expand("<tr(X^2)>").notes[-1]
    assert "only z_i. " in wk.expand("E[z_i^2]").notes[-1]
    assert not wk.expand("<Phi[a] z[a]^2>").notes
    assert not any("random" in note for note in wk.expand("K@(l+1)[a,b]").notes)
