"""Why an average is zero at every order, where a symmetry says so."""

from collections import Counter

from wickery.algebra.term import FIXED, LONE, Tensor, Term
from wickery.network.legs import averaged, leg_level


def odd_symmetry(term: Term) -> str:
    """Turning the signs of the weights and the bias of one neuron changes nothing in its own layer or below."""
    for average in averaged(term):
        factors = [(f, power) for part in average.parts for f, power in part if isinstance(f, Tensor)]
        height = max(leg_level(factor) for factor, _ in factors)
        top = [(factor, power) for factor, power in factors if leg_level(factor) == height]
        if any(factor.name == "Ghat" for factor, _ in top):
            continue
        degrees: Counter[object] = Counter()
        for factor, power in top:
            degrees[factor.indices[0]] += power
        functions = {factor.indices[0] for factor, _ in top if factor.derivative}
        if not functions and degrees.total() % 2:
            return "it is odd in the weights and biases of its top layer, whose signs are equally likely"
        neurons = {factor.indices[0] for factor, _ in top}
        for neuron in sorted(neurons - functions) if all(n.kind == FIXED for n in neurons) else ():
            if degrees[neuron] % 2 and neuron != LONE:
                return f"it is odd in the weights and bias of neuron {neuron.number}, whose signs are equally likely"
    return ""
