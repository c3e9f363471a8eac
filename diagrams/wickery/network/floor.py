"""How far down an expansion goes, and which of a question's tensors are expanded on the way."""

from wickery.algebra.layers import is_parameter, level
from wickery.algebra.term import Factor, Polynomial, Tensor, tensors_of
from wickery.errors import WickeryError
from wickery.network.legs import averaged
from wickery.network.tensors import first_layer, has_layer, is_named, opened, substituted
from wickery.reading.tensors import plain_name

MAX_LAYERS = 200


def named_levels(polynomial: Polynomial) -> list[int]:
    """The layer of each factor that has one. A weight also names the layer that it reads."""
    tensors = (
        t for term in polynomial for t in tensors_of(term.factors) if has_layer(t) and not is_parameter(t)
    )
    return [level(tensor.layer) - (tensor.name == "W") for tensor in tensors]


def floor_of(polynomial: Polynomial, numbered: bool) -> int:
    """The lowest layer that is named. Tensors alone go down at least one, and those and Ghat down to layer l."""
    levels = named_levels(polynomial) or [int(numbered)]
    tensors = [
        t for term in polynomial for t in tensors_of(term.factors) if has_layer(t) and not is_parameter(t)
    ]
    floor = min(levels)
    if floor == max(levels) and all(map(is_named, tensors)):
        floor -= 1
    if not numbered and all(is_named(tensor) or tensor.name == "Ghat" for tensor in tensors):
        floor = min(floor, 0)
    if max(levels) - floor > MAX_LAYERS:
        raise WickeryError(
            f"The factors lie more than {MAX_LAYERS} layers apart.",
            fix="For numbers at any depth, use evaluate.",
        )
    return max(floor, int(any(map(averaged, polynomial)))) if numbered else floor


def down_to(polynomial: Polynomial, floor: int) -> Polynomial:
    """With each named tensor above the floor written as the average that it stands for."""

    def replacement(factor: Factor) -> Polynomial | None:
        if not isinstance(factor, Tensor) or not is_named(factor):
            return None
        if level(factor.layer) <= floor:
            return (opened(factor),) if plain_name(factor) == "G" else None
        return first_layer(factor) if factor.layer == "1" else (opened(factor),)

    if any(factor.name == "E" and power < 0 for term in polynomial for factor, power in term.factors):
        raise WickeryError(
            "This divides by an average over the network, which has no diagrams.",
            fix="Divide by its value at infinite width, such as K[a,a] or Theta[a,a], or expand the two apart.",
        )
    return tuple(result for term in polynomial for result in substituted(term, replacement))
