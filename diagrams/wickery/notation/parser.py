"""Text to a syntax tree."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedInput, v_args
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive

from wickery.errors import Place, WickeryError
from wickery.notation.characters import match_brackets, spelled_out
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
)

_USAGE = {
    "sum": "sum[i](z[i,a]^2)",
    "perms": "perms[(a,b),(c,d)](...)",
    "diff": "diff[p,q](...)",
    "grad": "grad[e](z[i,a])",
    "tr": "tr(X X^T)",
    "E": "E[...]",
    "Var": "Var[...]",
    "Cov": "Cov[..., ...]",
    "Cum": "Cum[..., ..., ...]",
}
_FIXES = {
    "@": "A layer is a number or is counted from l, as in z@2[i,a] and z@(l+1)[i,a].",
    "{": "Indices go in square brackets, as in z[i,a], and groups in round ones.",
    "\\": "This is not LaTeX: write sigma[a] and <...>.",
    '"': "Write two primes as '', or write ddsigma.",
    ",": "Only E[...], Cov[...] and Cum[...] take commas. A connected average is <...; ...>.",
    "[": "Square brackets hold indices, straight after a name. Group with round ones.",
    "^": "Put the first power in round brackets.",
}


@cache
def _parser() -> Lark:
    return Lark(Path(__file__).with_name("grammar.lark").read_text(encoding="ascii"), parser="lalr")


class _Round(NamedTuple):
    """Round brackets, before we know whether they group or hold a function's arguments."""

    items: tuple[Syntax, ...]
    place: Place


class _Raised(NamedTuple):
    base: Syntax | _Round
    exponent: Syntax | None


def _layer(token: Token | None) -> str:
    label = "".join(token[1:].split()).strip("()") if token else ""
    if label.startswith("l"):
        return f"l{int(label[1:]):+}" if label[1:] and int(label[1:]) else "l"
    return label and str(int(label))


def _grouped(atom: Syntax | _Round) -> Syntax:
    if not isinstance(atom, _Round):
        return atom
    if atom.items[1:]:
        raise WickeryError(
            "These round brackets hold a list, but every argument of a function must be a bare z.",
            atom.place,
            "Write f(z[i,a], z[i,b]) for a function, or G[a,b] for a tensor.",
        )
    return atom.items[0]


@v_args(inline=True)
class _Build(Transformer_NonRecursive[Token, tuple[Syntax, Syntax | None]]):
    def __init__(self, text: str, offsets: Sequence[int], functions: frozenset[str]) -> None:
        super().__init__(visit_tokens=False)
        self.text, self.offsets, self.functions = text, offsets, functions

    def at(self, token: Token) -> Place:
        return Place(self.text, self.offsets[token.start_pos or 0])

    def start(self, left: Syntax, right: Syntax | None) -> tuple[Syntax, Syntax | None]:
        return left, right

    def sum(self, *items: Any) -> Syntax:
        terms, sign = [], 1
        for item in items:
            if isinstance(item, Token):
                sign *= -1 if item == "-" else 1
            else:
                terms.append((sign, item))
                sign = 1
        (sign, first), *rest = terms
        return Add(tuple(terms), place=first.place) if rest or sign < 0 else first

    def is_call(self, head: _Raised, brackets: Syntax | _Round) -> bool:
        name = head.base
        if not isinstance(name, Name) or head.exponent or not isinstance(brackets, _Round):
            return False
        bare = all(isinstance(item, Name) and item.name == "z" and item.slots for item in brackets.items)
        return (bare or name.name in self.functions) and bool(name.primes or not name.slots)

    def product(self, *items: Any) -> Syntax:
        found: list[tuple[list[str], _Raised]] = []
        marks: list[str] = []
        for item in items:
            if isinstance(item, Token):
                marks.append(str(item))
                continue
            if found and not marks and self.is_call(found[-1][1], item.base):
                marks, (name, _) = found.pop()
                assert isinstance(name, Name)
                item = _Raised(Call(name, item.base.items, place=name.place), item.exponent)
            found.append((marks, item))
            marks = []
        factors = []
        for marks, (atom, exponent) in found:
            factor = _grouped(atom)
            factor = Power(factor, exponent, place=factor.place) if exponent else factor
            factor = Add(((-1, factor),), place=factor.place) if "-" in marks else factor
            factors.append((-1 if "/" in marks else 1, factor))
        return Multiply(tuple(factors), place=factors[0][1].place) if factors[1:] else factors[0][1]

    def power(self, base: Syntax | _Round, exponent: Syntax | None) -> _Raised:
        return _Raised(base, exponent)

    def exponent(self, *items: Any) -> Syntax:
        return self.sum(*items[:-1], _grouped(items[-1]))

    def number(self, token: Token) -> Syntax:
        if len(token) > 4000:
            raise WickeryError("This number has more than 4,000 digits.", self.at(token))
        return Number(Fraction(Decimal(token)), place=self.at(token))

    def name(
        self, name: Token, before: Token | None, layer: Token | None, after: Token | None, slots: Slots | None
    ) -> Syntax:
        primes, word = len(before or "") + len(after or ""), str(name)
        if word.lstrip("d") == "sigma":
            primes, word = primes + len(word) - len("sigma"), "sigma"
        return Name(word, slots or (), primes, _layer(layer), place=self.at(name))

    def round(self, opener: Token, *items: Syntax) -> _Round:
        return _Round(items, self.at(opener))

    def bracket(self, opener: Token, *arguments: Syntax) -> Syntax:
        name = "<>" if opener == "<" else str(opener)
        wanted = {"E": 1, "Var": 1, "Cov": 2}.get(name, len(arguments))
        if len(arguments) != wanted:
            raise WickeryError(
                f"{name} takes {wanted} argument{'s' * (wanted > 1)}, and this one has {len(arguments)}.",
                self.at(opener),
                f"Write {_USAGE[name]}. Cum[...] takes any number.",
            )
        return Bracket(name, arguments, place=self.at(opener))

    def operator(self, name: Token, slots: Slots, body: Syntax) -> Syntax:
        return Operator(str(name), slots, body, place=self.at(name))

    def trace(self, name: Token, body: Syntax) -> Syntax:
        return self.operator(name, (), body)

    def slots(self, *items: Any) -> tuple[Any, ...]:
        return items

    group = slots

    def directions(self, *names: Token) -> tuple[str, ...]:
        return tuple(map(str, names))

    def range(self, name: Token, layer: Token | None = None) -> str:
        return f"{name}@{_layer(layer)}" if layer else str(int(name) if name.isdigit() else name)

    def slot(self, name: Token, directions: tuple[str, ...] | None, over: str | None) -> Slot:
        return Slot(
            int(name) if name.isdigit() else str(name), over or "", directions or (), place=self.at(name)
        )


def _refusal(error: UnexpectedInput, plain: str, text: str, offsets: Sequence[int]) -> WickeryError:
    token = getattr(error, "token", None)
    ended = token is not None and token.type == "$END"
    offset = len(plain) if ended else error.pos_in_stream or 0
    found = "" if ended else str(token or plain[offset])
    before = plain[:offset].rstrip()
    word = before[len(before.rstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")) :]
    expected = getattr(error, "expected", ())
    if word in _USAGE:
        fix = f"The word {word} is reserved. Write {_USAGE[word]}."
    elif "INTEGER" in expected or "COLON" in expected:
        fix = "An index is a name or a whole number from 0, and commas separate indices."
    elif before.endswith("]") and set(expected) <= {"LPAR", "OPEN"} and expected:
        fix = "Put what it acts on in round brackets, as in sum[i](z[i,a]^2)."
    else:
        fix = _FIXES.get(
            found[:1], "A number, a name or an opening bracket is missing." * ("NUMBER" in expected)
        )
    cause = "The expression ends too early." if ended else f"{found!r} does not belong here."
    return WickeryError(cause, Place(text, offsets[offset]), fix)


def _sides(text: str, functions: frozenset[str]) -> tuple[Syntax, Syntax | None]:
    if not text.strip():
        raise WickeryError("The expression is empty.", fix='Give one, such as "<z[a]^4>".')
    plain, offsets = spelled_out(text)
    match_brackets(plain, text, offsets)
    try:
        return _Build(text, offsets, functions).transform(_parser().parse(plain))
    except UnexpectedInput as error:
        raise _refusal(error, plain, text, offsets) from None
    except VisitError as error:
        raise error.orig_exc from None


def parse(text: str, functions: frozenset[str] = frozenset()) -> Syntax:
    """An expression. The names in `functions` are calls whatever their arguments, as a formula needs."""
    left, right = _sides(text, functions)
    if right:
        raise WickeryError(
            "An expression has no equals sign.",
            Place(text, max(0, text.find("="))),
            'To test an equation, give its sides apart: wickery check "LEFT" "RIGHT".',
        )
    return left


def parse_equation(text: str) -> tuple[Syntax, Syntax]:
    left, right = _sides(text, frozenset())
    if not right:
        raise WickeryError(
            "A declaration needs an equals sign.",
            Place(text, len(text)),
            'Write it like "X[i,j] X[k,l] = delta[i,k] delta[j,l]".',
        )
    return left, right
