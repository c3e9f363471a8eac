"""The value of a term whose tensors are given as arrays."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import cast

import numpy as np
import opt_einsum

from wickery.algebra.term import Index, Tensor, Term
from wickery.numeric.formula import Floats


@lru_cache(maxsize=4096)
def _plan(subscripts: str, *shapes: tuple[int, ...]) -> Callable[..., Floats]:
    """For small arrays, finding the order of contraction takes longer than contracting."""
    return cast(Callable[..., Floats], opt_einsum.contract_expression(subscripts, *shapes, optimize="greedy"))


def value(
    term: Term, arrays: Mapping[str, Floats], ranges: Mapping[str, range], output: Sequence[Index] = ()
) -> Floats:
    """The term, summed over its dummies, with an axis for each index of `output`.

    `ranges` says which entries an index runs over: a free one by its name, and a summed one by its range's.
    A scalar with the name of a range is its size.
    """
    labels: dict[Index, str] = {}

    def label(indices: Sequence[Index]) -> str:
        return "".join(labels.setdefault(index, opt_einsum.get_symbol(len(labels))) for index in indices)

    number = float(term.coefficient)
    operands = [(label([index]), np.ones(len(ranges[index.name]))) for index in output]
    for factor, power in term.factors:
        assert isinstance(factor, Tensor)
        if factor.indices:
            spans = [ranges[index.name] for index in factor.indices]
            block = arrays[factor.name][tuple(slice(span.start, span.stop) for span in spans)]
            operands.append((label(factor.indices), block if power == 1 else block**power))
        else:
            number *= (
                float(len(ranges[factor.name]) if factor.name in ranges else arrays[factor.name]) ** power
            )
    subscripts = ",".join(indices for indices, _ in operands) + "->" + label(output)
    result = _plan(subscripts, *(array.shape for _, array in operands))(*(array for _, array in operands))
    return np.asarray(number * result, dtype=float)
