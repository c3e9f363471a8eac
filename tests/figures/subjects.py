"""Sums of every family, for the tests of whole figures."""

from functools import cache

import wickery as wk

MOMENT = "<sum[i](z[i,a]^2)^3>"
QUARTIC = "g sum[x](z[x]^4)/24"
MAKERS = {
    "moment": lambda: wk.expand(MOMENT),
    "isserlis": lambda: wk.expand("<z[a] z[b] z[c] z[d] z[e] z[f]>"),
    "quartic": lambda: wk.expand("<z[a]; z[b]>", action=QUARTIC, vertices=3),
    "matrix": lambda: wk.expand("<tr((X X^T)^3)>", gaussian="X[i,j:m] X[k,l] = delta[i,k] delta[j,l]"),
    "V6": lambda: wk.recursion("V6"),
    "F": lambda: wk.recursion("F"),
    "trees": lambda: wk.update("H[i,j;a,b]", order=2),
    "empty": lambda: wk.expand("<z[a]^3>"),
}


@cache
def subject(name):
    expansion = MAKERS[name]()
    expansion.diagrams  # noqa: B018 (kept, so that every test shares their shapes)
    return expansion
