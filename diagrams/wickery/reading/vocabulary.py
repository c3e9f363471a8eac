"""The names of a problem: which are reserved, and how many indices and what symmetry the others have."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from wickery.algebra.layers import HYPERPARAMETERS, above, level, neurons
from wickery.algebra.pattern import permutations_of
from wickery.algebra.term import Average, Factor
from wickery.errors import Place, WickeryError, nearest
from wickery.notation.syntax import Call, Name, Operator, Slot, Slots, Syntax, children, flat
from wickery.reading.kernels import KERNELS
from wickery.reading.tensors import COVARIANCES, MEANS, rank_of

SUSCEPTIBILITIES = ("chi_parallel", "chi_perp", "h")
ALIASES = {"epsilon": "eps", "V4": "V"}
# The slots of each reserved name, in each of its forms: i is a neuron, j one of the layer below, x an input's
# component, a a sample, and ? any index.
_EVERYWHERE = {"z": ["ia", "a"], "sigma": ["ia", "a"], "G": ["aa"], "delta": ["??"], "n": [""], "N": [""]}
_IN_NETWORKS = {
    **{name: ["aa"] for name in (*MEANS, *MEANS.values(), "Kinv", "Ghat")},
    **{name: ["aaaa"] for name in ("V", *COVARIANCES)},
    **{name: ["i" * len(tree) + "a" * len(tree), *["aa"] * (name == "H")] for name, tree in KERNELS.items()},
    **{name: [""] for name in (*HYPERPARAMETERS, "eta")},
    **{name: ["a"] for name in SUSCEPTIBILITIES},
    "x": ["xa"],
    "W": ["ij"],
    "b": ["i"],
    "eps": ["ia", "a"],
    "V6": ["a" * 6],
    "V8": ["a" * 8],
}
_WELL_KNOWN = ("exp", "log", "ln", "sqrt", "sin", "cos", "tanh", "erf", "abs", "relu", "gelu", "det")


class Signature(NamedTuple):
    """A name of the user's. A range is empty where nothing has told it."""

    role: Literal["constant", "field", "function"]
    ranges: tuple[str, ...]  # one for each index, or for each argument of a function
    pattern: str = ""


class Setting(NamedTuple):
    network: bool
    by_layer: bool = False
    depth: int | None = None
    names: Mapping[str, Signature] = {}
    free: Mapping[str, str] = {}  # the range of each free index, in the order they were typed
    numbered: bool = False  # whether its layers are numbers
    claim: bool = False  # an answer gives l+1 its number, which lies past the depth

    def forms(self, name: str) -> list[str]:
        """The slots that a reserved name may have. Other names have none."""
        name = ALIASES.get(name, name) if self.network else name
        if name in self.names:
            return []
        if name == "logZ":
            return [""]
        if not self.network or name in _EVERYWHERE:
            return _EVERYWHERE.get(name, [])
        return _IN_NETWORKS.get(name) or ["a" * (rank_of(name) or 0)] * bool(rank_of(name))

    def layer(self, typed: str, place: Place | None, lowest: int = 1) -> str:
        """The label of a layer as it was typed. With a depth, every layer has its number."""
        if typed and not self.network:
            raise WickeryError(
                "A Gaussian average has no layers.", place, "Use E[...] for a network's average."
            )
        relative = not typed or typed[0] == "l"
        if relative and self.depth is None:
            if self.numbered:
                raise WickeryError(
                    "This lies in layer l, but other factors lie in numbered layers.",
                    place,
                    "Give --depth to say which layer l is, or number every layer, as in z@3[i,a].",
                )
            return above(typed, 0)
        number = level(typed) + (self.depth or 0) * relative
        if number < lowest:
            raise WickeryError(
                f"There is no layer {number}: layers count from 1.",
                place,
                "The inputs are x[i,a], of n@0 components.",
            )
        if self.depth is not None and number > self.depth and not (relative or self.claim):
            raise WickeryError(f"There is no layer {number} in a network of depth {self.depth}.", place)
        if not self.numbered and number:
            raise WickeryError(
                f"This lies in layer {number}, but the question counts its layers from l.", place
            )
        return str(number)

    def neurons(self, layer: str) -> str:
        return neurons(layer) if self.by_layer and self.network or layer == "0" else "n"

    def range(self, slot: Slot) -> str:
        """The range that was typed after an index's colon."""
        name, _, layer = slot.range.partition("@")
        if name == "n" and (layer or self.by_layer):
            return self.neurons(self.layer(layer, slot.place, lowest=0))
        if layer:
            raise WickeryError("Of the ranges, only the width n has a layer.", slot.place)
        return name

    def known(self) -> list[str]:
        reserved = [*_EVERYWHERE, *(_IN_NETWORKS if self.network else ())]
        return sorted({*reserved, *self.names})


def is_random(factor: Factor, setting: Setting) -> bool:
    if isinstance(factor, Average):
        return False
    if factor.name in setting.names:
        return setting.names[factor.name].role != "constant"
    return factor.name in (("z", "sigma", "W", "b", "Ghat", "eps") if setting.network else ("z", "sigma"))


def indices(count: int) -> str:
    return f"{count or 'no'} {'index' if count == 1 else 'indices'}"


def form_of(node: Name, setting: Setting) -> str | None:
    """The slots of a reserved name, where it stands."""
    forms, rank = setting.forms(node.name), len(flat(node.slots))
    for form in forms:
        if len(form) == rank:
            return form
    if not forms:
        return None
    neurons, samples = iter("ijkm"), iter([*"abcdefgh", *(f"a{k}" for k in range(len(forms[0])))])
    example = ",".join(next(samples if kind == "a" else neurons) for kind in forms[0])
    raise WickeryError(
        f"{node.name} takes {' or '.join(indices(len(form)) for form in forms)}, and here it has {rank}.",
        node.place,
        f"Write {node.name}{f'[{example}]' * bool(example)}."
        + " For a quantity of your own, choose another name." * (node.name not in ("z", "delta")),
    )


def pattern_of(slots: Slots) -> str:
    def inner(items: Slots) -> str:
        return "".join("." if isinstance(item, Slot) else f"({inner(item)})" for item in items)

    return "" if all(isinstance(slot, Slot) for slot in slots) else f"{{{inner(slots)}}}"


def _implies(strong: str, weak: str, rank: int) -> bool:
    if not weak or weak == strong:
        return True
    return rank <= 8 and set(permutations_of(weak, rank)) <= set(permutations_of(strong, rank))


def _uses(node: Syntax, setting: Setting) -> Iterable[tuple[Name, Signature]]:
    """Each use of a name that is not reserved, with what that use shows of it."""
    if isinstance(node, Name) and form_of(node, setting) is None:
        if node.name in _WELL_KNOWN and not node.slots:
            raise WickeryError(
                f"{node.name} would be read as a number here: a function's arguments must be bare z.",
                node.place,
                "Write f(z[i,a]), and expand anything else as a polynomial.",
            )
        yield node, Signature("constant", ("",) * len(flat(node.slots)), pattern_of(node.slots))
    if isinstance(node, Call) and not setting.forms(node.function.name):
        yield node.function, Signature("function", ("N",) * len(node.arguments))
    for slot in flat(node.slots) if isinstance(node, Name | Operator) else ():
        if slot.range and not slot.range.isdigit():
            yield from _uses(Name(slot.range.partition("@")[0], place=slot.place), setting)
    for child in children(node):
        yield from _uses(child, setting)


def _described(signature: Signature) -> str:
    count = len(signature.ranges)
    return f"is a function of {count} z" if signature.role == "function" else f"has {indices(count)}"


def learn(nodes: Iterable[Syntax], setting: Setting, closed: bool = False) -> Setting:
    """The setting with the names that these expressions bring. If it is `closed`, they may bring nothing new."""
    names = dict(setting.names)
    for node, use in (found for root in nodes for found in _uses(root, setting)):
        if closed and node.name not in names:
            raise WickeryError(
                f"The problem has no name {node.name}.", node.place, nearest(node.name, setting.known())
            )
        known = names.setdefault(node.name, use)
        rank = len(use.ranges)
        if _described(known) != _described(use):
            raise WickeryError(
                f"{node.name} {_described(use)} here, but {_described(known)} elsewhere.",
                node.place,
                "A name keeps one meaning throughout. Inside tr(...), a bare name is a matrix.",
            )
        if not _implies(known.pattern, use.pattern, rank):
            if closed or not _implies(use.pattern, known.pattern, rank):
                raise WickeryError(
                    f"These round brackets give {node.name} a symmetry that it does not have elsewhere.",
                    node.place,
                    "Declare its whole symmetry in the question, with the same brackets each time.",
                )
            names[node.name] = known._replace(pattern=use.pattern)
    return setting._replace(names=names)
