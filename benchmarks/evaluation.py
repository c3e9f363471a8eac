"""Times of evaluate. Run as a script, it integrates one four-sample average by SciPy's adaptive cubature."""

import json
import math
from shlex import quote

from harness import Job

INPUTS = "data/inputs.csv"
TENSORS = ["K", "Theta", "G1", "H1", "V", "A", "B", "D", "F"]
CUBATURE = 'python "$BENCHMARKS/evaluation.py"'


def command(question: str, depth: int | str, activation: str = "tanh", options: str = "") -> str:
    network = f"--depth {depth} --activation {quote(activation)} --inputs {INPUTS}"
    return f"wickery evaluate {quote(question)} {network} {options}"


def evaluation(question: str, depth: int | str, activation: str = "tanh", options: str = "") -> Job:
    name = f"evaluate `{question}` {options}".strip() + f", {activation}, depth {depth}"
    return Job(name, command(question, depth, activation, options))


def from_python(names: list[str], inputs: int, depth: int, activation: str = "tanh", **more) -> Job:
    """Whole tensors over the gallery's four inputs, or over random ones."""
    x = repr(INPUTS) if inputs == 4 else f"numpy.random.default_rng(0).normal(size=({inputs}, 8))"
    code = f"import numpy, wickery as wk; wk.tensors(wk.Network({depth}, {activation!r}, {x}), {names})"
    name = (
        f"{', '.join(names)} from Python: {inputs:,} input{'s' * (inputs > 1)}, {depth:,} {activation} layers"
    )
    return Job(name, f"python -c {quote(code)}", **more)


def same_average(ours: str, _: str, theirs: str) -> bool:
    return math.isclose(json.loads(ours)["series"][0], float(theirs), rel_tol=1e-6)


JOBS = [
    from_python(TENSORS, 4, 10, target_seconds=3),
    Job(
        "one of its four-sample averages, to 1e-6",
        command("<sigma[0] sigma[1] sigma[2] sigma[3]>", 1, options="--cw 1 --cb 1/4 --json"),
        peers={"SciPy's cubature": CUBATURE},
        agree=same_average,
    ),
    from_python(TENSORS, 4, 10, "gelu"),
    from_python(TENSORS, 4, 10, "relu"),
    from_python(TENSORS, 8, 10),
    *(from_python(TENSORS, 1, depth) for depth in (100, 1000, 10_000)),
    from_python(["K", "Theta"], 50, 10),
    from_python(["K", "Theta"], 500, 10, target_seconds=30, target_megabytes=2048),
    evaluation("K[0,1]", 10),
    evaluation("Var[H[0,0;0,1]]", 10),
    evaluation("V[a,b,c,d]", 10),
    evaluation("E[ddIIH[0,0,1,1;0,1,2,3]]", 10),
    evaluation("E[z[0,0] z[0,1]]", 10, options="--order 3"),
    evaluation("V[0,1,2,3]", 4, "hard_tanh"),
    evaluation("E[z[0,0]^4]", 4, "z + z^2/2", "--order 2 --exact"),
    evaluation("Var[H[0,0;0,0]]", "L", "leaky_relu(a)"),
]


def cubature() -> float:
    """The average of four tanh under the first layer's kernel, with CW = 1 and Cb = 1/4."""
    import numpy as np
    from scipy.integrate import cubature

    x = np.loadtxt(INPUTS, delimiter=",", skiprows=1)
    root = np.linalg.cholesky(1 / 4 + x @ x.T / x.shape[1])

    def integrand(u):
        return np.tanh(u @ root.T).prod(axis=1) * np.exp(-(u**2).sum(axis=1) / 2) / (2 * np.pi) ** 2

    # Six deviations hold all but 1e-8 of the weight, and infinite limits would slow SciPy down.
    return float(cubature(integrand, [-6] * 4, [6] * 4, rtol=1e-6).estimate)


if __name__ == "__main__":
    print(cubature())
