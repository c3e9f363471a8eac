"""Gaussian averages: small questions, sums and counts against the fastest peers, listings, and refusals."""

import json
import re
from shlex import join, quote

import sympy
from harness import Job

ACTIONS = {"quartic": "sum[x](z[x]^4)/24", "vector": "sum[x](sum[i](z[i,x]^2)^2)/8"}
SQUARE = "X[i,j] X[k,l] = delta[i,k] delta[j,l]"
OBLONG = "X[i,j:m] X[k,l:m] = delta[i,k] delta[j,l]"
HERMITIAN = "X[i,j] X[k,l] = delta[i,l] delta[j,k]"
SMALL = "<sum[i](z[i,a]^2)^3>"
TWO, FOUR = "<z[a]; z[b]>", "<z[a]; z[b]; z[c]; z[d]>"
STREAM = f"""
import wickery as wk
print(sum(len(d.algebra) > 0 for d in wk.expand({TWO!r}, action={ACTIONS["quartic"]!r}, vertices=8)))
"""


def expand(question: str, *options: str) -> str:
    return join(["wickery", "expand", question, *options])


def under(action: str, question: str, vertices: int, *options: str) -> str:
    return expand(question, "--action", ACTIONS[action], "--vertices", str(vertices), *options)


def peer(*arguments: object) -> str:
    return f'python "$BENCHMARKS/peers.py" {" ".join(map(str, arguments))}'


def same_count(ours: str, _: str, theirs: str) -> bool:
    return json.loads(ours)["orders"][-1]["diagrams"] == int(theirs)


def same_polynomial(ours: str, _: str, theirs: str) -> bool:
    """FORM's fields have unit variance, and it breaks long numbers with a backslash."""
    total = json.loads(ours)["total"].replace(" ", "").replace("G(a,a)", "1")
    printed = re.sub(r"[\s\\;]", "", theirs).removeprefix("F=")
    return sympy.expand(sympy.sympify(total) - sympy.sympify(printed)) == 0


def total(question: str, moment: str, power: int, *options: str) -> Job:
    command = expand(question, "--total", "--json", *options)
    peers = {"FORM": peer("form", moment, power)}
    return Job(f"--total of `{question}`", command, peers=peers, agree=same_polynomial)


def summary(action: str, question: str, vertices: int) -> Job:
    legs = question.count("z")
    return Job(
        f"--summary of the connected {legs}-point diagrams, {action} action, {vertices} vertices",
        under(action, question, vertices, "--summary", "--json"),
        peers={name: peer(name.lower(), action, legs, vertices) for name in ("FORM", "FeynGraph")},
        agree=same_count,
    )


def refusal(name: str, command: str) -> Job:
    return Job(f"refusal of {name}", f"{command} 2>&1; test $? = 2", 5)


JOBS = [
    Job(f"`{SMALL}`", expand(SMALL), 0.3),
    Job("the same with an SVG", expand(SMALL, "-o", "moment.svg"), 1),
    total("<tr((X X^T)^14)>", "wishart", 14, "--gaussian", SQUARE),
    total("<sum[i](z[i,a]^2)^100>", "norm", 100),
    summary("quartic", TWO, 9),
    summary("quartic", FOUR, 7),
    summary("vector", "<z[i,a]; z[j,b]>", 6),
    Job(
        "listing of the 2-point diagrams, quartic action, 8 vertices",
        under("quartic", TWO, 8),
        5,
        target_megabytes=500,
    ),
    Job(
        "the same from Python, with each diagram's algebra",
        f"python -c {quote(STREAM)}",
        5,
        target_megabytes=500,
    ),
    Job("the same as JSON, with each graph", under("quartic", TWO, 8, "--json") + " > listing.json"),
    Job("--summary of the same through 10 vertices", under("quartic", TWO, 10, "--summary")),
    Job("--perms of the connected 4-point diagrams, 6 vertices", under("quartic", FOUR, 6, "--perms")),
    Job(
        "--summary of `<tr((X X^T)^8)>`, n by m", expand("<tr((X X^T)^8)>", "--summary", "--gaussian", OBLONG)
    ),
    Job("--total of `<tr((X X^T)^20)>`, n by m", expand("<tr((X X^T)^20)>", "--total", "--gaussian", OBLONG)),
    Job(
        "--total of logZ, quartic Hermitian matrix, 10 vertices",
        expand("logZ", "--total", "--gaussian", HERMITIAN, "--action", "tr(X^4)/4", "--vertices", "10"),
    ),
    refusal("a listing of `<sum[i](z[i,a]^2)^100>`", expand("<sum[i](z[i,a]^2)^100>")),
    refusal("--summary at 30 quartic vertices", under("quartic", TWO, 30, "--summary")),
]
