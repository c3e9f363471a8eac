"""Learning: what trees, projectors and predictions cost, and how they compare with real networks."""

import random

from harness import Job


def table(name: str, rows: int, columns: int) -> str:
    """A command that writes a file of random numbers."""
    draw = random.Random(name)
    lines = (",".join(f"{draw.gauss():.3f}" for _ in range(columns)) for _ in range(rows))
    return f"printf '%s\\n' {' '.join(lines)} > {name}.csv"


def prediction(training: int, test: int, options: str = "", **targets: float) -> Job:
    files = table("train", training, 6), table("targets", training, 1), table("test", test, 6)
    command = (
        "wickery predict --depth 4 --activation tanh --inputs train.csv --targets targets.csv --test test.csv"
    )
    name = f"predict {options or '--method gd'}: {training} training and {test} test inputs, 4 tanh layers"
    return Job(name, " && ".join([*files, f"{command} {options}"]), **targets)


def comparison(title: str, name: str) -> Job:
    # The batches have a thread for each core already.
    command = f'OPENBLAS_NUM_THREADS=1 python "$BENCHMARKS/real_networks.py" {name}'
    return Job(f"real networks: {title}", command, show_output=True)


JOBS = [
    Job("update of H through eta^2", 'wickery update "H[i,j;a,b]" --order 2', 0.3),
    Job("update of ddIIH through eta^8 (494 trees)", 'wickery update "ddIIH[i,j,k,m;a,b,c,d]" --order 8'),
    Job("projectors at any step", "wickery projectors --steps t", 0.3),
    prediction(2, 1),
    prediction(8, 4, target_seconds=60, target_megabytes=2048),
    prediction(8, 4, "--method bayes"),
    prediction(4, 4),
    prediction(4, 40),
    prediction(300, 100, "--order 0"),
    comparison("every method at depth 3, with two outputs", "every_method"),
    comparison("the 1/n terms at width 2048", "wide"),
    comparison("the 1/n terms at depth 3, with two outputs", "deep"),
]
