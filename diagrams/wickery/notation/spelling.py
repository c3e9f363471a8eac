"""A syntax tree written out again, in the notation and in LaTeX: the question as it was understood."""

from decimal import Decimal, localcontext
from fractions import Fraction

from wickery.notation.symbols import (
    Dialect,
    Symbols,
    fenced,
    index_latex,
    neuron_slots,
    range_latex,
    side_by_side,
    subscript_latex,
    symbol_latex,
)
from wickery.notation.syntax import (
    Add,
    Bracket,
    Call,
    Multiply,
    Name,
    Number,
    Operator,
    Power,
    Slot,
    Slots,
    Syntax,
    flat,
)


def at_layer(layer: str) -> str:
    return "" if not layer else f"@{layer}" if layer.isalnum() else f"@({layer})"


def spell_range(over: str) -> str:
    name, _, layer = over.partition("@")
    return name + at_layer(layer)


def index_list(name: str, indices: list[str]) -> str:
    neurons = neuron_slots(name, len(indices))
    return (
        ",".join(indices) if neurons < 2 else f"{','.join(indices[:neurons])};{','.join(indices[neurons:])}"
    )


def _decimal(value: Fraction) -> str:
    with localcontext(prec=10_000):
        return f"{Decimal(value.numerator) / value.denominator:f}"


def _slots(slots: Slots) -> list[str]:
    return [
        ".".join([str(s.name), *s.directions]) + f":{spell_range(s.range)}" * bool(s.range)
        if isinstance(s, Slot)
        else f"({','.join(_slots(s))})"
        for s in slots
    ]


def _signed(terms: list[tuple[int, str]]) -> str:
    written = "".join(f" {'-' if sign < 0 else '+'} {term}" for sign, term in terms)
    return written[3:] if terms[0][0] > 0 else "-" + written[3:]


def spell(node: Syntax) -> str:
    def within(inner: Syntax, *looser: type) -> str:
        return f"({spell(inner)})" if isinstance(inner, looser) else spell(inner)

    match node:
        case Number(value):
            return _decimal(value)
        case Name(name, slots, primes, layer):
            return (
                name + "'" * primes + at_layer(layer) + f"[{index_list(name, _slots(slots))}]" * bool(slots)
            )
        case Call(function, arguments):
            return f"{spell(function)}({', '.join(map(spell, arguments))})"
        case Add(terms):
            return _signed([(sign, within(term, Add)) for sign, term in terms])
        case Multiply(factors):
            return "".join(
                " /"[sign < 0] + within(factor, Add, Multiply) for sign, factor in factors
            ).lstrip()
        case Power(base, exponent):
            return f"{within(base, Add, Multiply, Power)}^{within(exponent, Add, Multiply, Power, Call)}"
        case Operator(name, slots, body):
            return name + f"[{','.join(_slots(slots))}]" * bool(slots) + f"({spell(body)})"
        case Bracket("<>", arguments):
            return f"<{'; '.join(map(spell, arguments))}>"
    assert isinstance(node, Bracket)
    return f"{node.name}[{', '.join(map(spell, node.arguments))}]"


def spell_latex(node: Syntax, dialect: Dialect = "tex", symbols: Symbols | None = None) -> str:
    own = symbols or {}

    def indices(slots: Slots) -> list[str]:
        return [
            index_latex(str(s.name), own)
            + f"^{{{side_by_side([index_latex(e, own) for e in s.directions])}}}" * bool(s.directions)
            if isinstance(s, Slot)
            else f"({side_by_side(indices(s))})"
            for s in slots
        ]

    def within(inner: Syntax, *looser: type) -> str:
        return fenced("(", write(inner), ")", dialect) if isinstance(inner, looser) else write(inner)

    def product(factors: list[Syntax]) -> str:
        if len(factors) == 1:
            return write(factors[0])
        # A sum reaches to the end of its product, so one that is not last needs brackets.
        written = [within(f, Add, *[Operator] * (f is not factors[-1] and _is_sum(f))) for f in factors]
        return "".join((r" \cdot " if w[0].isdigit() else r"\,") * (k > 0) + w for k, w in enumerate(written))

    def write(node: Syntax, power: int = 1) -> str:
        match node:
            case Number(value):
                return _decimal(value)
            case Name(name, slots, primes, layer):
                below = subscript_latex(name, indices(slots))
                return symbol_latex(name, below, primes, layer, power, symbols=own)
            case Call(function, arguments):
                return f"{write(function)}({', '.join(map(write, arguments))})"
            case Add(terms):
                return _signed([(sign, within(term, Add)) for sign, term in terms])
            case Multiply(factors):
                above, below_line = ([f for sign, f in factors if sign == side] for side in (1, -1))
                if not below_line:
                    return product(above)
                rest = (
                    ""
                    if above == [Number(Fraction(1))]
                    else within(above[0], Add)
                    if len(above) == 1
                    else product(above)
                )
                if rest[:1].isdigit():
                    return rf"\frac{{{rest}}}{{{product(below_line)}}}"
                return rf"\frac{{1}}{{{product(below_line)}}}" + rf"\,{rest}" * bool(rest)
            case Power(Name() as base, Number(value)) if value.denominator == 1:
                return write(base, int(value))
            case Power(base, exponent):
                raised = r"\mathsf{T}" if exponent == Name("T") else write(exponent)
                decorated = isinstance(base, Name) and "^" in write(base)
                return f"{within(base, Add, Multiply, Power, Operator, *[Name] * decorated)}^{{{raised}}}"
            case Operator("sum", slots, body):
                plain = [index_latex(str(s.name), own) for s in flat(slots) if not s.range]
                ranged = [
                    rf"\sum_{{{index_latex(str(s.name), own)}=1}}^{{{range_latex(s.range, own)}}}"
                    for s in flat(slots)
                    if s.range
                ]
                return (
                    rf"\sum_{{{','.join(plain)}}}" * bool(plain) + "".join(ranged) + " " + within(body, Add)
                )
            case Operator("perms", slots, body):
                return rf"\sum_{{\mathrm{{perms}}\,{side_by_side(indices(slots))}}} " + within(body, Add)
            case Operator("tr", _, body):
                return r"\mathrm{tr}" + fenced("(", write(body), ")", dialect)
            case Operator(_, slots, body):
                return rf"\partial_{{{side_by_side(indices(slots))}}}" + within(body, Add, Multiply, Power)
            case Bracket("<>", arguments):
                return fenced(r"\langle", r";\,".join(map(write, arguments)), r"\rangle", dialect)
        assert isinstance(node, Bracket)
        head = r"\mathbb{E}" if node.name == "E" else rf"\mathrm{{{node.name}}}"
        return head + fenced("[", r",\,".join(map(write, node.arguments)), "]", dialect)

    return write(node)


def _is_sum(node: Syntax) -> bool:
    return isinstance(node, Operator) and node.name in ("sum", "perms")
