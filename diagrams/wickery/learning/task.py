"""What is to be learned: a network with its training inputs, their targets, and the test inputs."""

from typing import NamedTuple

from wickery.errors import WickeryError
from wickery.numeric.files import Source, as_table
from wickery.numeric.formula import Floats
from wickery.numeric.network import Network


class Task(NamedTuple):
    network: Network
    targets: Floats  # [training row][output]
    test: Floats
    notes: tuple[str, ...] = ()  # on how they were read


def read_task(network: Network, targets: Source, test: Source | None) -> Task:
    if not isinstance(network, Network):
        raise WickeryError(f"The network is a {type(network).__name__}.", fix="Give a wickery.Network.")
    (training, dimension), y = network.inputs.shape, as_table(targets, "targets")
    if len(y.values) != training:
        raise WickeryError(
            f"The targets do not match the inputs: {y.source} has {len(y.values)} "
            f"row{'s' * (len(y.values) != 1)}, and {network.table.source} has {training}.",
            fix="Give one row of targets for each training input, with a column for each output.",
        )
    x = network.table if test is None else as_table(test, "test inputs")
    if x.values.shape[1] != dimension:
        raise WickeryError(
            f"The test inputs do not match the training inputs: the rows of {x.source} have length "
            f"{x.values.shape[1]}, and those of {network.table.source} have length {dimension}.",
            fix="Give one test input a row.",
        )
    notes = [
        f"In {table.source}, {note}."
        for table in (y, x)
        for note in table.notes
        if table is not network.table
    ]
    notes += ["By default, the test inputs are the training inputs."] * (test is None)
    return Task(network, y.values, x.values, tuple(notes))
