"""What one name with its indices, or one call of a function, stands for."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction

from wickery.algebra.arithmetic import joined
from wickery.algebra.calculus import field
from wickery.algebra.layers import HYPERPARAMETERS, above, parameter
from wickery.algebra.pattern import arrange
from wickery.algebra.term import (
    LONE,
    Average,
    Index,
    Polynomial,
    Tensor,
    Term,
    delta,
    direction,
    fixed,
    free,
    product_of,
)
from wickery.errors import WickeryError
from wickery.notation.syntax import Call, Name, Slot, flat
from wickery.reading.kernels import KERNELS, entry
from wickery.reading.limits import MAX_DERIVATIVE
from wickery.reading.tensors import MEANS, PLAIN, named, rank_of, tensor_of
from wickery.reading.vocabulary import ALIASES, SUSCEPTIBILITIES, Setting, form_of

Bound = Mapping[str | int, Index]  # the indices of the sums that lie around


def open_direction(name: str | int) -> Index:
    """A direction whose partner has yet to be read."""
    return free(f".{name}")


def index_of(slot: Slot, bound: Bound) -> Index:
    if slot.range:
        raise WickeryError("A range belongs in sum[...] or on the left of --gaussian.", slot.place)
    return bound.get(slot.name) or (fixed(slot.name) if isinstance(slot.name, int) else free(slot.name))


def hyperparameter(name: str, layer: str, setting: Setting) -> Tensor:
    return parameter(name, layer) if setting.by_layer or layer == "0" else Tensor(name)


def susceptibility(name: str, sample: Index, layer: str) -> tuple[Fraction, Average]:
    """Over CW: chi_parallel is d<sigma^2>/dK, chi_perp is <sigma'^2>, and h is half its derivative by K."""
    square = ((Tensor("sigma", (LONE, sample), layer=layer, derivative=(int(name != "chi_parallel"),)), 2),)
    if name == "chi_perp":
        return Fraction(1), Average("<>", (square,))
    by_kernel = Fraction(1, 2)  # d/dK is half the second derivative, inside the average
    return by_kernel / (2 if name == "h" else 1), Average("<>", (square,), ((sample, sample),))


def _kernel(name: str, indices: tuple[Index, ...], layer: str) -> Term:
    tree = KERNELS[name]
    outputs = zip(indices, indices[len(tree) :], tree)
    return product_of(*(field(i, a, [direction(ord(e)) for e in along], layer) for i, a, along in outputs))


def _with_directions(node: Name, name: str, indices: tuple[Index, ...], layer: str) -> Polynomial:
    slots = flat(node.slots)
    for slot in slots:
        if len(set(slot.directions)) < len(slot.directions):
            raise WickeryError("A direction occurs twice on one field.", slot.place, "Use two directions.")
    if name == "Ghat":
        first, second = ((a, *map(open_direction, slot.directions)) for a, slot in zip(indices, slots))
        return (product_of(entry(first, second, layer)),)
    counts = Counter(letter for slot in slots for letter in slot.directions)
    if not rank_of(name) or name in PLAIN or set(counts.values()) != {2} or len(counts) > 26:
        raise WickeryError(
            f"{node.name} cannot carry these directions.",
            node.place,
            "They belong in Ghat[a.e,b.e], or each twice in K, G, G1 or V. For a z, write grad[e](z[i,a]).",
        )
    return (product_of(tensor_of(name, [(a, slot.directions) for a, slot in zip(indices, slots)], layer)),)


def _reserved(node: Name, form: str, indices: tuple[Index, ...], setting: Setting) -> Polynomial:
    name = ALIASES.get(node.name, node.name)
    if name == "n" or name in HYPERPARAMETERS:
        typed = node.layer or setting.by_layer and setting.network
        layer = setting.layer(node.layer, node.place, lowest=int(name != "n")) if typed else ""
        return (product_of(hyperparameter(name, layer, setting) if typed else Tensor(name)),)
    if name in ("delta", "N", "eta", "x", "logZ"):
        _no_layer(node)
        plain = (
            delta(*indices)
            if name == "delta"
            else Average("<>", ())
            if name == "logZ"
            else Tensor(name, indices)
        )
        return (product_of(plain),)
    layer = setting.layer(node.layer, node.place)
    if name == "Ghat" or any(slot.directions for slot in flat(node.slots)):
        return _with_directions(node, name, indices, layer)
    if name in SUSCEPTIBILITIES:
        number, average = susceptibility(name, indices[0], layer)
        front = product_of(hyperparameter("CW", above(layer, 1), setting), coefficient=number)
        return (joined(front, product_of(average)),)
    if name in KERNELS and "i" in form:
        return (_kernel(name, indices, layer),)
    if name == "Kinv":
        return (product_of(Tensor(name, tuple(sorted(indices)), "(..)", layer)),)
    if name in MEANS or rank_of(name):
        return (product_of(named(name, indices, layer)),)
    indices = (LONE, *indices) if form == "a" else indices
    return (product_of(Tensor(name, indices, "", layer, (node.primes,) * (name == "sigma"))),)


def _no_layer(node: Name) -> None:
    if node.layer:
        raise WickeryError(f"{node.name} does not belong to a layer.", node.place, "Leave out the @.")
    if any(slot.directions for slot in flat(node.slots)):
        raise WickeryError(f"{node.name} cannot carry directions.", node.place, "Commas separate indices.")


def _needs_default_z(node: Name | Call, setting: Setting) -> None:
    if "z" in setting.names:
        raise WickeryError("Functions need the default z, and --gaussian has declared another.", node.place)


def name_value(node: Name, bound: Bound, setting: Setting) -> Polynomial:
    indices = tuple(index_of(slot, bound) for slot in flat(node.slots))
    form = form_of(node, setting)
    if node.name == "sigma" and form is not None:
        _needs_default_z(node, setting)
    if node.primes > MAX_DERIVATIVE * (node.name == "sigma" and form is not None):
        raise WickeryError(
            f"Only sigma and functions take primes, up to {MAX_DERIVATIVE}.",
            node.place,
            "A function is written with its argument, as in f'(z[i,a]).",
        )
    if form is not None:
        return _reserved(node, form, indices, setting)
    _no_layer(node)
    pattern = setting.names[node.name].pattern
    return (product_of(Tensor(node.name, arrange(indices, pattern), pattern)),)


def call_value(node: Call, bound: Bound, setting: Setting) -> Polynomial:
    function = node.function
    _needs_default_z(node, setting)
    arguments = []
    for argument in node.arguments:
        assert isinstance(argument, Name)
        ((((z, _),),),) = ((term.factors,) for term in name_value(argument, bound, setting))
        assert isinstance(z, Tensor)
        arguments.append(z)
    if setting.forms(function.name) == [""] and len(arguments) == 1:  # n (z[i,a]) is a product
        return (joined(*name_value(function, bound, setting), product_of(*arguments)),)
    if setting.forms(function.name) and (function.name != "sigma" or arguments[1:]):
        raise WickeryError(f"{function.name} is reserved, and is no function of these.", node.place)
    (neuron, layer), *others = {(z.indices[0], z.layer) for z in arguments}
    if others or function.layer:
        raise WickeryError(
            "A function takes the preactivations of one neuron in one layer.",
            node.place,
            "Write f(z[i,a], z[i,b]), or f(z@2[i,a]) for a given layer.",
        )
    orders = [slot.name for slot in flat(function.slots)] or [function.primes] * len(arguments)
    wrong_count = len(orders) != len(arguments) or function.primes and arguments[1:] and not function.slots
    if wrong_count or not all(isinstance(order, int) and order <= MAX_DERIVATIVE for order in orders):
        raise WickeryError(
            f"A derivative needs its order in each argument, up to {MAX_DERIVATIVE}.",
            node.place,
            "Write f''(z[a]), or f'[1,0](z[a], z[b]).",
        )
    samples = (z.indices[1] for z in arguments)
    return (product_of(Tensor(function.name, (neuron, *samples), "", layer, tuple(map(int, orders)))),)
