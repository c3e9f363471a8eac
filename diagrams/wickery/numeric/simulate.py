"""A correlator, measured on sampled networks."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from wickery.errors import WickeryError
from wickery.notation.parser import parse
from wickery.notation.spelling import spell
from wickery.numeric.batches import batch_size, check_run, run_batches
from wickery.numeric.formula import Floats
from wickery.numeric.network import Network, Width
from wickery.numeric.sampling.estimate import GROUPS, Moment, estimates, standard_errors
from wickery.numeric.sampling.experiment import Design, blueprint, design, prepare, weight_bytes
from wickery.numeric.sampling.indices import free_indices
from wickery.numeric.sampling.reader import Reader
from wickery.numeric.tables import aligned

NETWORKS = 10_000
FEWEST_NETWORKS = 10
FEWEST_GROUPS = 30  # on which an error must rest, or runs stray by more than their errors say
CAUTION = (
    "Caution: a few networks make up most of the variance, so the error is itself uncertain and may be far "
    "too small. Sample more networks, or wider ones."
)


@dataclass(frozen=True, eq=False)
class Simulation:
    """An estimate and its standard error: numbers, or arrays with an axis for each of `indices`.

    Those are the free samples. Free neurons add one axis in front, for the `cases` of which ones are equal.
    """

    question: str
    mean: Any
    error: Any
    indices: tuple[str, ...]
    cases: tuple[dict[str, int], ...]
    network: Network
    networks: int
    seed: int
    cautions: tuple[str, ...] = ()

    @property
    def method(self) -> str:
        return f"{self.networks:,} networks from seed {self.seed}. The error is one standard error."

    def conventions(self) -> list[str]:
        return [*self.network.conventions(), self.method]

    def to_json(self) -> dict[str, Any]:
        return {
            "question": self.question,
            "mean": np.asarray(self.mean).tolist(),
            "error": np.asarray(self.error).tolist(),
            "indices": list(self.indices),
            "cases": list(self.cases),
            "width": self.network.n,
            "networks": self.networks,
            "seed": self.seed,
            "cautions": list(self.cautions),
            "conventions": self.conventions(),
        }

    def lines(self) -> list[str]:
        mean, error = np.asarray(self.mean), np.asarray(self.error)
        if not mean.ndim:
            return [f"{self.question} = {with_error(self.mean, self.error)}"]
        cases = self.cases or ({},)
        places = product(cases, product(range(len(self.network.inputs)), repeat=len(self.indices)))
        rows = [
            [*map(str, (*case.values(), *samples)), with_error(*measured)]
            for (case, samples), *measured in zip(places, mean.flat, error.flat)
        ]
        return [self.question, *aligned([[*cases[0], *self.indices, "sampled"], *rows])]

    def __repr__(self) -> str:
        return "\n".join([*self.lines(), *self.cautions, "", *self.conventions()])


def with_error(mean: float, error: float) -> str:
    """The mean to the second digit of its error."""
    if not error > 0:
        return f"{mean:.12g} +- 0"
    last = int(np.floor(np.log10(error))) - 1
    if -9 < last <= 0:
        return f"{mean:.{-last}f} +- {error:.{-last}f}"
    lead = int(np.floor(np.log10(max(abs(mean), error))))
    return f"({mean / 10.0**lead:.{lead - last}f} +- {error / 10.0**lead:.{lead - last}f})e{lead}"


def simulate(
    question: str,
    network: Network,
    *,
    width: Width | None = None,
    networks: int = NETWORKS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Simulation:
    """Measure a correlator on `networks` networks with explicit weights.

    The result depends on the seed, but not on the executor or on the number of cores.

    >>> net = Network(depth=2, activation="relu", inputs=[[1.0]])
    >>> measured = simulate("V[0,0,0,0]", net, width=16)
    >>> abs(measured.mean - 20) < 4 * measured.error
    True
    """
    network = network if width is None else network.replace(width=width)
    tree, top = parse(question), network.layers
    network.width(1)
    check_run(networks, seed, FEWEST_NETWORKS)
    reader, free = Reader(network), free_indices(tree, top)
    try:
        entries = list(reader.entries(tree, top, free))
    except OverflowError:
        raise WickeryError("A constant in this is too large for floating point.") from None
    plan, groups = design([*reader.divisors, *entries]), min(GROUPS, networks)
    check_run(networks, seed, 2 + max((len(term) for entry in plan.entries for term in entry), default=0))

    means = _group_means(plan, reader, networks, groups, seed, executor) if plan.fields else {}
    with np.errstate(all="ignore"):
        values = estimates(plan.entries, means, groups)[len(reader.divisors) :]
        errors, effective = standard_errors(values)
    if not np.isfinite([values[:, 0], errors]).all():
        raise WickeryError(
            "The sampled values are too large for floating point.",
            fix="Use a smaller depth, smaller inputs or a smaller --cw.",
        )
    cautions = [CAUTION] * (effective < FEWEST_GROUPS)
    cases = tuple(case for case in free.cases if case)
    shape = (len(cases),) * bool(cases) + (len(network.inputs),) * len(free.samples)
    mean, error = (array.reshape(shape) if shape else float(array[0]) for array in (values[:, 0], errors))
    return Simulation(
        spell(tree), mean, error, free.samples, cases, network, int(networks), int(seed), tuple(cautions)
    )


def _group_means(
    plan: Design, reader: Reader, networks: int, groups: int, seed: int, executor: Executor | None
) -> dict[Moment, Floats]:
    """Each moment's mean in each group. The networks are dealt to the groups in turn."""
    plans = blueprint(plan, reader.network, reader.limit)
    batch_size(weight_bytes(plans), networks)  # refuses what cannot fit, before the trial tries
    experiment, bytes_each = prepare(plan, plans, seed, groups)
    size = batch_size(bytes_each, networks)
    sums = np.zeros((groups, len(experiment.moments)))
    for number, batch in enumerate(run_batches(experiment, networks, size, seed, executor)):
        sums[(number * size + np.arange(len(batch))) % groups] += batch
    members = networks // groups + (np.arange(groups) < networks % groups)
    return dict(zip(experiment.moments, sums.T / members))
