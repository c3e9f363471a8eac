"""Bayesian learning as a Gaussian problem with an action, which the Wick engine expands.

That the training outputs equal the targets is a Fourier integral over a source for each output.
At infinite width that source is Gaussian, with mean Phi = Kinv y and a fluctuation phi of covariance -Kinv.
Finite width adds the rest of the outputs' cumulant generating function, which is the action.
Only the training kernel is inverted, so a test input may equal a training input.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from itertools import product
from math import factorial

import numpy as np

from wickery.algebra.arithmetic import collect, joined
from wickery.algebra.substitution import contract, rename
from wickery.algebra.term import Polynomial, Tensor, Term, free, n_power, product_of, summed, tensors_of
from wickery.algebra.text import text
from wickery.api import expand
from wickery.errors import WickeryError, nearest
from wickery.expansion import Expansion
from wickery.learning.algorithm import check_invertible
from wickery.learning.cumulants import LARGEST_CUMULANT, SOURCES, cumulant, slots
from wickery.learning.histories import WATCHED
from wickery.learning.shares import OUTPUT, Moments, Share, added, prediction_ranges
from wickery.numeric.formula import Floats

GAUSSIANS = (
    "zeta[i:m,a:N] zeta[j:m,b:N] = delta[i,j] Sigma[a,b]",
    "zeta[i:m,a:N] phi[j:m,b:N] = delta[i,j] rho[a,b]",
    "phi[i:m,a:N] phi[j:m,b:N] = -delta[i,j] Kinv[a,b]",
)
QUESTIONS = {"mean": "<zeta[i,x]>", "variance": "<zeta[i,x]; zeta[j,w]>", "evidence": "logZ"}
DIAGONAL = {free("j"): OUTPUT, free("w"): WATCHED}  # the variance, from the covariance
LEGEND = (
    "zeta[i,x] is output i of m at the test input x, less its posterior mean at infinite width. "
    "logZ is the correction to the log evidence.",
    "The lines are <zeta zeta> = Sigma, <zeta phi> = rho and <phi phi> = -Kinv, each with a delta of outputs.",
    "Kinv inverts K plus the noise variance on the training set, and is zero elsewhere. Phi = Kinv y, "
    "rho = 1 - K Kinv and Sigma = rho K. Samples are summed over the training set and the test inputs.",
)


def _declared(term: Term) -> Term:
    """The term with its tensors' symmetries spelt out, since a Gaussian problem knows no names."""
    factors = [
        (f._replace(pattern="{" + "(..)" * (len(f.indices) // 2) + "}"), power)
        if isinstance(f, Tensor) and f.indices and f.name not in ("Phi", "phi")
        else (f, power)
        for f, power in term.factors
    ]
    return Term(term.coefficient, tuple(factors))


def _corrections() -> dict[int, list[Term]]:
    """The terms of order 1/n in the cumulant of each number of outputs."""
    ranks = range(1, LARGEST_CUMULANT + 1)
    return {rank: [term for term in cumulant(("z",) * rank) if n_power(term)] for rank in ranks}


def _action() -> Polynomial:
    terms = []
    for rank, corrections in _corrections().items():
        places = [(summed(k, "m"), summed(rank + k, "N")) for k in range(rank)]
        renaming = {
            old: new for pair, place in zip(zip(*slots(rank)), places) for old, new in zip(pair, place)
        }
        for term, names in product(corrections, product(("Phi", "phi"), repeat=rank)):
            sources = product_of(*map(Tensor, names, places), coefficient=Fraction(-1, factorial(rank)))
            terms.append(joined(rename(term, renaming), sources))
    return tuple(map(_declared, collect(terms)))


@cache
def diagrams(quantity: str, order: int = 1) -> Expansion:
    """The diagrams of the posterior "mean", its "variance" or the log "evidence", through 1/n^order."""
    if quantity not in QUESTIONS:
        raise WickeryError(f"There are no diagrams of {quantity}.", fix=nearest(quantity, list(QUESTIONS)))
    found = expand(QUESTIONS[quantity], gaussian=GAUSSIANS, action=text(_action()), vertices=order)
    kept = found.diagrams
    return Expansion(
        found.question,
        found.question_latex,
        lambda: iter(kept),
        notes=LEGEND,
        remainder=f"O(1/n^{{{order + 1}}})",
    )


@cache
def _shares(quantity: str, order: int) -> list[Share]:
    sources = {
        tensor.name: SOURCES[("z",) * rank]
        for rank, terms in _corrections().items()
        for term in terms
        for tensor in tensors_of(term.factors)
        if len(tensor.indices) == rank and tensor.name != "delta"
    }
    terms = (contract(rename(term, DIAGONAL)) for term in diagrams(quantity, order).total)
    return [Share("".join(sources.get(f.name, "") for f in tensors_of(t.factors)), t) for t in terms]


def training_kernel(kernel: Floats, noise: float) -> tuple[Floats, Floats]:
    """The eigenvalues and the inverse of the targets' covariance."""
    eigenvalues, vectors = np.linalg.eigh(kernel + noise * np.eye(len(kernel)))
    check_invertible("K", eigenvalues[0], eigenvalues[-1], ", or allow some --noise-variance")
    return eigenvalues, vectors / eigenvalues @ vectors.T


def posterior(targets: Floats, noise: float, order: int, tensors: Mapping[str, Floats]) -> Moments:
    """The tensors run over the training and then the test inputs."""
    (training, outputs), kernel = targets.shape, tensors["K"]
    eigenvalues, inverse = training_kernel(kernel[:training, :training], noise)
    inverse = np.pad(inverse, (0, len(kernel) - training))
    phi, rho = targets.T @ inverse[:training], np.eye(len(kernel)) - kernel @ inverse
    arrays = {**tensors, "Kinv": inverse, "Phi": phi, "rho": rho, "Sigma": rho @ kernel}
    ranges = prediction_ranges(targets, len(kernel)) | {"N": range(len(kernel))}
    fit, volume = (phi[:, :training] * targets.T).sum(), outputs * np.log(2 * np.pi * eigenvalues).sum()
    return Moments(
        {"": kernel[training:] @ phi.T} | added(_shares("mean", order), arrays, ranges),
        added(_shares("variance", order), arrays, ranges),
        {"": np.asarray(-(fit + volume) / 2)} | added(_shares("evidence", order), arrays, ranges, ()),
    )
