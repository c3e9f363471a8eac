import pytest

import wickery as wk

QUARTIC = {"action": "-sum[p,q,r,s,k,l](v[(p,q),(r,s)] z[k,p] z[k,q] z[l,r] z[l,s])/8", "vertices": 1}
VERTEX = "CW^2 <sigma[a] sigma[b]; sigma[c] sigma[d]> + CW^2 sum[p,q,r,s](V[p,q,r,s] {} {})/#"
LINE = "<diff[{0},{1}](sigma[{2}] sigma[{3}])>"
BOOK = "sum[t,u](Kinv[{0},t] Kinv[{1},u] <(z[t] z[u] - K[t,u]) sigma[{2}] sigma[{3}]>)"

# The claim has # where a number goes: then the right number, and a wrong one.
CLAIMS = [
    ("<sum[i](z[i,a]^2)^3>", "n (n + 2) (n + #) G[a,a]^3", 4, 3, {}),
    ("<sum[i:2](u[i] z[i,a]^2)>", "(u[0] + u[#]) G[a,a]", 1, 2, {}),
    ("<y[i]^2>", "delta[i,0] + delta[i,#]", 1, 2, {"gaussian": "y[i:2] y[j] = delta[i,j]"}),
    ("<z[a]^4>", "# <z[a]^2>^2", 3, 2, {}),
    ("<z[a]^2 f(z[a])>", "G[a,a] <f(z[a])> + # G[a,a]^2 <f''(z[a])>", 1, 2, {}),
    (
        "<z[i,a] z[j,b]>",
        "delta[j,i] (G[b,a] + sum[p,q,r,s](v[q,p,s,r] (n G[a,p] G[b,q] G[r,s] + # G[a,p] G[b,r] G[q,s]))/2)",
        *(2, 4, QUARTIC),
    ),
    ("V@(l+1)[a,b,c,d]", VERTEX.format(LINE.format(*"pqab"), LINE.format(*"rscd")), 4, 8, {}),
    ("V@(l+1)[a,b,c,d]", VERTEX.format(BOOK.format(*"pqab"), BOOK.format(*"rscd")), 4, 2, {}),
    ("V@(l+1)[a,a,a,a]", "CW^2 <sigma[a]^2; sigma[a]^2> + # chi_parallel[a]^2 V[a,a,a,a]", 1, 2, {}),
    ("E[z[i,a] z[j,b]]", "delta[i,j] (K[a,b] + # G1[a,b]/n)", 1, 2, {}),
    ("E[z[i,a] z[j,b]]", "delta[i,j] (G[a,b] + # G1[a,b]/n)", 0, 1, {"order": 3}),
    ("E[z[0,a]^2]", "K[a,a] + # G1[a,a]/n + 7 V[a,a,a,a]/n^2", 1, 2, {"order": 1}),
    # The claim names a lower layer than the question, or a higher one.
    ("E[z[0,a]^2]", "Cb + # CW <sigma@(l-1)[a]^2>", 1, 2, {}),
    ("K@(l+2)[a,b]", "Cb + # CW <sigma@(l+1)[a] sigma@(l+1)[b]>", 1, 2, {}),
    ("CW E[sigma[0,a]^2]", "G@(l+1)[a,a] - # Cb", 1, 2, {"order": 2}),
    ("Cov[z[0,a]^2, z[1,b]^2]", "# Cov[Ghat[a,a], Ghat[b,b]]", 1, 2, {}),
    # One weight's line ends in the blob of another.
    ("E[W@(l+1)[0,0] z@(l+1)[0,a] W[0,0]]", "# CW^2 <sigma'[a]> <sigma@(l-1)[a]>/n^2", 1, 0, {}),
    # Near the inputs, more is true than in a general layer.
    ("E[z@2[0,a]^2]", "# K@2[a,a]", 1, 2, {"order": 2}),
    ("E[z@#[0,a]^2]", "K@#[a,a]", 2, 3, {"order": 1}),
    ("E[H@1[0,0;a,b]]", "lambdab + # lambdaW sum[j](x[j,a] x[j,b])/n@0", 1, 2, {}),
    ("Theta@(l+1)[a,a]", "lambdab + lambdaW <sigma[a]^2> + # <sigma'[a]^2> Theta[a,a]", 2, 1, {"cw": 2}),
    ("E[z[0,a]^4]", "3 K[a,a]^2 (1 + #/n)^2", 2, 1, {"unroll": True, "depth": 3, "cw": "c", "cb": 0}),
]


@pytest.mark.parametrize(("question", "claim", "right", "wrong", "options"), CLAIMS)
def test_a_claim_is_right_only_with_the_right_number(question, claim, right, wrong, options):
    def verdict(number):
        return wk.check(*(text.replace("#", str(number)) for text in (question, claim)), **options)

    assert verdict(right)
    assert not verdict(wrong)


def test_a_wrong_term_is_named_with_its_diagram(tmp_path):
    verdict = wk.check("<sum[i](z[i,a]^2)^3>", "(n^3 + 6 n^2 + 4 n) G[a,a]^3")
    assert "the n G[a,a]^3 term: you have 4, it is 8 (diagram 3)" in str(verdict)
    verdict.save(tmp_path / "wrong.tex")
    verdict.expansion.save(tmp_path / "third.tex", select="3")
    assert (tmp_path / "wrong.tex").read_text() == (tmp_path / "third.tex").read_text()


def test_a_slip_in_one_diagram_is_reported_once():
    claim = VERTEX.format(BOOK.format(*"pqab"), BOOK.format(*"rscd")).replace("#", "8")
    (difference,) = wk.check("V@(l+1)[a,b,c,d]", claim).differences
    assert (difference.diagrams, str(difference.claimed), str(difference.actual)) == ((2,), "1/8", "1/4")


def test_a_slip_in_the_eight_point_vertex_is_found():
    vertex = wk.recursion("V8")
    claim = " + ".join(
        f"perms[(a,b),(c,d),(e,f),(g,h)]({d.algebra.replace('/64', '/32') if d.perms == 4 else d.algebra})"
        for d in vertex
    )
    differences = wk.check(vertex.question, claim).differences
    assert [(str(d.claimed), str(d.actual)) for d in differences] == [("1/32", "1/64")] * 4


def test_it_says_how_far_it_compared():
    assert "1/n, the leading order" in str(wk.check("Cov[z[0,a]^2, z[1,a]^2]", "0"))
    assert "1/n^2, the claim's highest" in str(wk.check("E[z[0,a]^2]", "G[a,a] + 1/n^2"))


def test_an_index_that_was_meant_to_be_summed_gets_a_hint():
    assert "no index p" in str(wk.check("<sum[q](z[q]^2)>", "G[p,p]"))


@pytest.mark.parametrize(
    ("question", "claim", "options", "cause"),
    [
        ("K@(l+1)[a,b]", "Cb + Cw <sigma[a] sigma[b]>", {}, "Did you mean CW"),
        ("<z[a]^2 u[b,c]>", "G[a,a] u[(c,b)]", {}, "symmetry"),
        ("chi_parallel[a]", "CW Kinv[a,a] <z[a] sigma[a] sigma'[a]>", {}, "Cannot decide"),
        ("E[z[0,a]^2]/G[a,a]", "1", {}, "Cannot decide"),
        ("E[z[0,a]^2]", "K[a,a]^2/E[z[0,a]^2]", {}, "divides by an average"),
        ("<z[i,a] z[j,b]>", "<z[i,a] z[j,b]>", QUARTIC, "Cannot decide"),
        ("<z[i,a] z[j,b]>", "0", {"action": QUARTIC["action"]}, "--vertices"),
    ],
)
def test_what_it_cannot_judge_is_refused(question, claim, options, cause):
    with pytest.raises(wk.WickeryError, match=cause):
        wk.check(question, claim, **options)


def test_a_wrong_factor_in_a_question_with_no_free_sample():
    (difference,) = wk.check("Cov[z[0,0]^2, z[1,0]^2]", "2 V[0,0,0,0]/n").differences
    assert (difference.claimed, difference.actual) == (2, 1)


@pytest.mark.parametrize("name", ["K", "G1", "Theta"])
def test_a_tensor_beside_itself_one_layer_up(name):
    above = wk.recursion(name).algebra
    assert wk.check(f"{name}[a,b] {name}@(l+1)[a,b]", f"{name}[a,b] ({above})")


def test_an_answer_above_the_depth_reads_back():
    question = "Cov[z@(l+1)[0,a]^2, sigma@(l+1)[1,b]]"
    assert "@4" in (answer := wk.expand(question, depth=3).algebra)
    assert wk.check(question, answer, depth=3)


@pytest.mark.parametrize("name", ["factor", "blob", "frame", "block"])
def test_a_constant_may_have_a_name_that_the_engines_use(name):
    question = "<{0}[a,b] f(z[i,a]) f(z[j,b])> + {0}[b,a] <f(z[j,b]) f(z[i,a])>"
    expected = wk.expand(question.format("c"), perms=True).algebra.replace("c[", f"{name}[")
    assert wk.check(question.format(name), expected)
    assert len(wk.expand(question.format(name), perms=True).diagrams) == 2


def test_a_slip_in_an_index_is_wrong_even_if_one_input_would_hide_it():
    question, claim = "Cov[sigma[0,a], z[1,a]^2]", "sum[p,q](V[p,q,a,a] <diff[p,q](sigma[{}])>)/(2 n)"
    assert wk.check(question, claim.format("a"))
    assert not wk.check(question, claim.format("p"))
