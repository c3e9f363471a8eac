"""What the names of the notation stand for, written in the notation, and what their indices range over."""

from __future__ import annotations

import re
from functools import cache

from wickery.errors import WickeryError, nearest
from wickery.notation.parser import parse
from wickery.notation.syntax import Name, Slot, Syntax, flat

# The indices i, j, k and m are neurons, and the others are samples.
DEFINITIONS = """
H[i,j,a,b]              grad[e](z[i,a]) grad[e](z[j,b])
dH[i,j,k,a,b,c]         grad[e,f](z[i,a]) grad[e](z[j,b]) grad[f](z[k,c])
ddIH[i,j,k,m,a,b,c,d]   grad[e,f,g](z[i,a]) grad[e](z[j,b]) grad[f](z[k,c]) grad[g](z[m,d])
ddIIH[i,j,k,m,a,b,c,d]  grad[e,f](z[i,a]) grad[e,g](z[j,b]) grad[f](z[k,c]) grad[g](z[m,d])
G[a,b]                  E[Ghat[a,b]]
H[a,b]                  E[Ghat[a.e,b.e]]
G1[a,b]                 n@(l-1) (G[a,b] - K[a,b])
H1[a,b]                 n@(l-1) (H[a,b] - Theta[a,b])
V[a,b,c,d]              n@(l-1) Cov[Ghat[a,b], Ghat[c,d]]
D[a,b,c,d]              n@(l-1) Cov[Ghat[a,b], Ghat[c.e,d.e]]
F[a,b,c,d]              n@(l-1) Cov[Ghat[a,b.e], Ghat[c,d.e]]
A[a,b,c,d]              n@(l-1) Cov[Ghat[a.e,b.e], Ghat[c.f,d.f]]
B[a,b,c,d]              n@(l-1) Cov[Ghat[a.e,b.f], Ghat[c.e,d.f]]
P[a,b,c,d]              n@(l-1) Cov[Ghat[a.e.f,d], Ghat[b.e,c.f]]
Q[a,b,c,d]              n@(l-1) Cov[Ghat[a.e.f,b.e], Ghat[c.f,d]]
R[a,b,c,d]              n@(l-1) Cov[Ghat[a.e.f.g,b.e], Ghat[c.f,d.g]]
S[a,b,c,d]              n@(l-1) Cov[Ghat[a.e.f,b.e.g], Ghat[c.f,d.g]]
T[a,b,c,d]              n@(l-1) Cov[Ghat[a.e.f,b.f], Ghat[c.g,d.e.g]]
U[a,b,c,d]              n@(l-1) Cov[Ghat[a.e.f,b.g], Ghat[c.e.g,d.f]]
chi_parallel[a]         CW@(l+1) <z[a] sigma[a] sigma'[a]>/K[a,a]
chi_perp[a]             CW@(l+1) <sigma'[a]^2>
h[a]                    CW@(l+1) <sigma'[a]^2 (z[a]^2 - K[a,a])>/(4 K[a,a]^2)
"""

# For each index: "s" for a sample, "n" for a neuron of the name's layer, "m" for one of the layer below,
# "x" for a column of the inputs, and "?" for whatever the other index is.
PRIMITIVES = {
    **dict.fromkeys(("z", "sigma"), ("ns", "s")),
    **dict.fromkeys(("Ghat", "K", "Kinv", "Theta"), ("ss",)),
    **dict.fromkeys(("n", "N", "CW", "Cb", "lambdaW", "lambdab"), ("",)),
    "W": ("nm",),
    "b": ("n",),
    "x": ("xs",),
    "delta": ("??",),
}

Definition = tuple[tuple[str, ...], Syntax]


@cache
def _table() -> dict[str, dict[tuple[str, ...], str]]:
    table: dict[str, dict[tuple[str, ...], str]] = {}
    for name, indices, body in re.findall(r"^(\w+)\[(.*?)\] +(.*)", DEFINITIONS, re.MULTILINE):
        table.setdefault(name, {})[tuple(indices.split(","))] = body
    return table


def _definitions(name: str) -> dict[tuple[str, ...], str]:
    if (vertex := re.fullmatch(r"V([1-9]\d?)", name)) and int(vertex[1]) in range(4, 100, 2):
        samples = tuple(f"a{k}" for k in range(int(vertex[1])))
        entries = [f"Ghat[{a},{b}]" for a, b in zip(samples[::2], samples[1::2])]
        return {samples: f"n@(l-1)^{len(entries) - 1} Cum[{', '.join(entries)}]"}
    return _table().get(name, {})


@cache
def definition(name: str, rank: int) -> Definition | None:
    found = [(indices, body) for indices, body in _definitions(name).items() if len(indices) == rank]
    return (found[0][0], parse(found[0][1])) if found else None


def signature(node: Name) -> str:
    """The kind of each index. Refuses a name that has no value in a network, or is wrongly written."""
    choices = PRIMITIVES.get(node.name) or tuple(
        "".join("n" if index in tuple("ijkm") else "s" for index in indices)
        for indices in _definitions(node.name)
    )
    if not choices:
        fix = nearest(node.name, [*PRIMITIVES, *_table()])
        raise WickeryError(f"{node.name} has no value in a sampled network.", node.place, fix)
    slots = flat(node.slots)
    for kinds in choices:
        if len(kinds) == len(slots):
            _check_marks(node, slots)
            return kinds
    counts = " or ".join(str(count) for count in sorted(map(len, choices)))
    raise WickeryError(f"{node.name} takes {counts} indices, and this one has {len(slots)}.", node.place)


def _check_marks(node: Name, slots: tuple[Slot, ...]) -> None:
    if node.primes and node.name != "sigma":
        raise WickeryError(f"{node.name} cannot have a prime.", node.place, "Only sigma has derivatives.")
    for slot in slots:
        if slot.directions and node.name != "Ghat":
            fix = "Write grad[e](z[i,a]), or Ghat[a.e, b.e]."
            raise WickeryError("Only the indices of Ghat carry directions.", slot.place, fix)
        if slot.range:
            raise WickeryError("A range belongs in a sum, as in sum[i:3](...).", slot.place)
