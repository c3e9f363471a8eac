"""Times of simulate and critical. Run as a script, it compares simulate with evaluate for every named tensor."""

import sys

from harness import Job

NETWORK = "--depth 4 --activation tanh --inputs data/inputs.csv"
JOBS = [
    Job(
        "simulate E[z z], width 16, 1,000 networks",
        f'wickery simulate "E[z[0,0] z[0,1]]" {NETWORK} --width 16 --networks 1000',
    ),
    Job(
        "simulate V on 4 inputs, width 64, 10,000 networks",
        f'wickery simulate "V[a,b,c,d]" {NETWORK} --width 64',
    ),
    Job(
        "simulate Var[H], width 64, 10,000 networks",
        f'wickery simulate "Var[H[0,0;0,1]]" {NETWORK} --width 64',
    ),
    Job(
        "the same with 100,000 networks",
        f'wickery simulate "Var[H[0,0;0,1]]" {NETWORK} --width 64 --networks 100000',
    ),
    Job(
        "simulate E[ddIIH], width 64, 10,000 networks",
        f'wickery simulate "E[ddIIH[0,0,1,1;0,1,2,3]]" {NETWORK} --width 64',
    ),
    Job(
        "simulate Var[H], width 1,024, 200 networks",
        f'wickery simulate "Var[H[0,0;0,1]]" {NETWORK} --width 1024 --networks 200',
    ),
    Job("critical relu", "wickery critical relu"),
    Job("critical gelu", "wickery critical gelu"),
    Job(
        "evaluate against simulate, every named tensor",
        'OPENBLAS_NUM_THREADS=1 python "$BENCHMARKS/sampling.py"',
        show_output=True,
    ),
]

INPUTS = [[1.2, 0.4, -0.6], [-0.9, 0.2, 0.8]]
# Each tensor with its rank, and a depth, a width and a number of networks at which it stands out from the noise
# while the orders that are left out do not.
TENSORS = {
    **dict.fromkeys(("G", "H"), (2, 4, 32, 10_000)),
    **dict.fromkeys(("G1", "H1"), (2, 3, 16, 200_000)),
    "V6": (6, 3, 48, 50_000),
    **dict.fromkeys("VABDFPQRSTU", (4, 4, 32, 10_000)),
}
MOST_ERRORS = 4


def compared(activation, name, seed, longer=1):
    """The largest difference of an entry, in errors, and the error of the best-resolved entry, relative to it."""
    import numpy as np

    import wickery as wk

    rank, depth, width, networks = TENSORS[name]
    question = f"{name}[{','.join('abcdef'[:rank])}]"
    network = wk.Network(depth, activation, INPUTS, cw=2, cb=0.1, lambda_w="l/2", lambda_b="1/l", width=width)
    theory = wk.evaluate(question, network, order=1).at()
    measured = wk.simulate(question, network, networks=longer * networks, seed=seed)
    return np.max(abs(measured.mean - theory) / measured.error), 1 / np.max(abs(theory) / measured.error)


def main():
    print("All entries on 2 inputs: the largest difference in errors (and the best relative error).\n")
    activations, worst = ("tanh", "gelu", "relu"), 0
    print(f"| tensor | {' | '.join(activations)} |\n|{' --- |' * 4}")
    for row, name in enumerate(TENSORS):
        cells = []
        for column, activation in enumerate(activations):
            if activation == "relu" and name in "PQRSTU":
                cells.append("does not exist")
                continue
            difference, error = compared(activation, name, seed=3 * row + column)
            cells.append(f"{difference:.1f} ({error:.1%})")
            # Among hundreds of entries it may be chance. On four times the networks a bias would double.
            if difference > MOST_ERRORS:
                difference, error = compared(activation, name, seed=100 + 3 * row + column, longer=4)
                cells[-1] += f", and on four times as many new networks {difference:.1f} ({error:.1%})"
            worst = max(worst, difference)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    if worst > MOST_ERRORS:
        sys.exit(f"evaluate and simulate differ by {worst:.1f} errors.")


if __name__ == "__main__":
    main()
