"""The question that a recursion answers: a tensor, or a cumulant of Ghat, one layer up."""

from dataclasses import replace

from wickery.errors import WickeryError, nearest
from wickery.notation.parser import parse
from wickery.notation.spelling import spell
from wickery.notation.syntax import Name, Slot, Syntax, walk, with_children
from wickery.reading.tensors import COVARIANCES, MEANS, PLAIN, rank_of

NAMES = [*MEANS, "V", "V6", "V8", *MEANS.values(), *COVARIANCES]


def _samples(rank: int, distinct: bool) -> tuple[Slot, ...]:
    names = (
        "a" * rank if not distinct else "abcdefgh"[:rank] if rank <= 8 else [f"a{k + 1}" for k in range(rank)]
    )
    return tuple(map(Slot, names))


def one_layer_up(name: str, distinct: bool) -> tuple[str, int]:
    """The question, and the order at which the cumulant behind it starts. Samples are `distinct` or all a."""
    root = parse(name)
    if isinstance(root, Name) and not root.slots:
        if not (rank := rank_of(root.name)):
            raise WickeryError(f"There is no tensor {root.name}.", root.place, nearest(root.name, NAMES))
        root = replace(root, slots=_samples(rank, distinct))

    def is_metric(node: Syntax) -> bool:
        return isinstance(node, Name) and bool(node.name == "Ghat" or rank_of(node.name))

    def raised(node: Syntax) -> Syntax:
        return (
            replace(node, layer="l+1")
            if isinstance(node, Name) and is_metric(node)
            else with_children(node, raised)
        )

    for node in walk(root):
        if isinstance(node, Name) and (node.layer not in ("", "l+1") or node.slots and not is_metric(node)):
            raise WickeryError(
                "A recursion is of a named tensor, or of a cumulant of entries of Ghat, given without a layer.",
                node.place,
                'Try V6, or "Cum[Ghat[a,b], Ghat[c.e,d.e], Ghat[c,d]]". For anything else, use expand.',
            )
    starts = 0
    if isinstance(root, Name) and (rank := rank_of(root.name)):
        starts = 1 if PLAIN.get(root.name, root.name) == "G1" else rank // 2 - 1
    return spell(raised(root)), starts
