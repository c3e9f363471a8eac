"""Seeded command lines: sensible ones, and the same with slips of the hand in them."""

import random
import re

GAUSSIAN = [
    "<sum[i](z[i,a]^2)^2>",
    "<z[i,a] z[j,b]; z[k,c] z[0,a]>",
    "<(z[a] + Phi[a])^2 z[b]^2>",
    "<tr((X X^T)^2 A)>",
    "<f(z[0,a]); g(z[1,b], z[1,a])>",
    "<sum[p,q](v[(p,q)] z[p] z[q]) z[a]^2>/n",
    "<diff[a,b](sigma[a] sigma'[b] z[a])>",
    "perms[a,b,c](<z[a]^2> G[b,c]) + logZ",
    "⟨Σ[i:3](z[i,α]²) δ[j,k]⟩",
]
NETWORK = [
    "Cov[sigma[0,0]^2, z[1,1]^2]",
    "E[W[i,j] z[i,0] sigma'@(l-1)[j,1]]",
    "Var[H[0,1;0,1]]",
    "E[b[0] grad[e](z[0,0]) grad[e](sigma[0,1])]",
    "Cum[Ghat[0.e,1], Ghat[0.e,0], Ghat[1,1]]",
    "V@(l+1)[0,0,1,1] - chi_perp[0] <sigma[0]^2>",
    "E[sum[i](z@2[i,0]^2) sigma@1[0,1]]/n",
    "E[dH[0,0,1;0,1,0] z[1,0]] - K[0,1] Kinv[0,1]",
    "n Cov[z[0,0]^2, H[1,1;0,0]]/Theta[0,0]",
]
PIECES = [
    *"()[]<>,;^/*+-@.:'= 0129",
    *["z", "z[a]", "z[0,0]", "n", "N", "sum[i]", "tr", "E", "Cov", "grad[e]", "diff[a]", "perms[a,b]", "^T"],
    *[
        "^-1",
        "^0",
        "@1",
        "@0",
        "@(l+1)",
        "W",
        "b[0]",
        "x[0,0]",
        "eps[0,0]",
        "H",
        "K",
        "G1",
        "V6",
        "delta[i,j]",
    ],
    *["1e400", "0.5", "/0", "sigma", "f", "logZ", "h[a]", "CW", "n@1", ".e", "é", "\\", "\x00", "$"],
]
TOKEN = re.compile(r"[A-Za-z]+|\d+|.")
FIELDS = ["X[i,j:m] X[k,l] = delta[i,k] delta[j,l]", "X[i,j] X[k,l] = C[i,k] delta[j,l]/n"]
ACTIONS = ["sum[x](z[x]^4)/24", "-sum[i,p](z[i,p]^2)/2", "g tr(X X^T)"]
ACTIVATIONS = ["tanh", "relu", "z + z^2/2", "leaky_relu(0.1)", "z exp(-z^2)"]


def slipped(text, rng):
    tokens = TOKEN.findall(text)
    for _ in range(rng.choice([0, 1, 1, 2])):
        place = rng.randrange(len(tokens))
        names = [token for token in [*tokens, *PIECES] if token.isalnum()]
        tokens[place : place + 1] = rng.choice(
            [
                [""],
                [rng.choice(PIECES)],
                [tokens[place], " ", rng.choice(PIECES)],
                [rng.choice(names) if tokens[place].isalnum() else tokens[place]],
                [rng.choice(names) if tokens[place].isalnum() else tokens[place]],
            ]
        )
    return "".join(tokens)


def command(seed, data):
    rng = random.Random(seed)

    def pick(choices):
        return slipped(rng.choice(choices), rng)

    def some(*options):
        return [word for option in options if rng.random() < 0.3 for word in option]

    def rarely(good, *bad):
        return rng.choice(bad) if rng.random() < 0.1 else good

    def network():
        return [
            *("--depth", rarely("2", "0", "1", "L", "x", "-1")),
            *("--activation", rarely(rng.choice(ACTIVATIONS), pick(ACTIVATIONS))),
            *("--inputs", rarely(f"{data}/train.csv", f"{data}/none.csv", str(data))),
            *("--cw", rarely("1.5", "0", "-1", "1/l", "a", "1e400")),
            *("--cb", rarely("0.1", "0", "nan", "1/(l-1)")),
        ]

    shown = some(["--json"])
    form = rng.choice(["book", "expanded", "one-input"])
    series = some(["--order", rng.choice("012")], ["--by-layer"], ["--depth", "3"], ["--cb", "0"])
    gaussian = rng.choice(GAUSSIAN)
    fields = ["--gaussian", pick(FIELDS)] * ("X" in gaussian) + some(
        ["--action", pick(ACTIONS), "--vertices", "1"]
    )
    listing = some(["--perms"], [rng.choice(["--total", "--summary", "--latex"])])
    method = ["--method", rarely(rng.choice(["gd", "flow", "newton", "bayes"]), "adam")]
    makers = [
        lambda: ["expand", slipped(gaussian, rng), *fields, *listing],
        lambda: ["expand", pick(NETWORK), *series, *listing, *some(["--algebra", form])],
        lambda: ["expand", pick(NETWORK), "--unroll", "--depth", "2", *listing],
        lambda: ["check", gaussian, slipped(gaussian, rng), *fields],
        lambda: ["check", (question := rng.choice(NETWORK)), slipped(question, rng), *series],
        lambda: ["recursion", pick(["V", "F", "H1", "K[a.e.f,b.e.f]"]), *series, *some(["--algebra", form])],
        lambda: ["evaluate", pick(NETWORK), *network(), *some(["--exact"], ["--width", "8"])],
        lambda: ["simulate", pick(NETWORK), *network(), "--width", "4", "--networks", "40"],
        lambda: [
            "update",
            pick(["z[i,a] z[j,b]", "H[i,j;a,b]", "sum[i,a](eps[i,a]^2)/2"]),
            *some(["--order", "2"]),
        ],
        lambda: rng.choice(
            [
                ["critical", pick(["relu", "z - z^3/3", "leaky_relu(0.1)"])],
                ["projectors", *method, *some(["--steps", pick(["3"])], ["--eta", pick(["0.1"])])],
                [
                    "predict",
                    *method,
                    *network(),
                    "--targets",
                    f"{data}/targets.csv",
                    *some(["--eta", pick(["0.1"])]),
                ],
            ]
        ),
    ]
    return rng.choices(makers, [4, 4, 1, 3, 3, 1, 1, 1, 1, 1])[0]() + shown
