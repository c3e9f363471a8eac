"""What happens to the text before the grammar sees it: Unicode is spelled out, and brackets are matched."""

import unicodedata
from collections.abc import Sequence

from wickery.errors import Place, WickeryError

MAX_LENGTH = 1_000_000
MAX_NESTING = 50

_SPELLED = {
    **dict.fromkeys("⟨〈〈‹", "<"),
    **dict.fromkeys("⟩〉〉›", ">"),
    **dict.fromkeys("−–‐", "-"),
    **dict.fromkeys("·⋅×∗", "*"),
    **dict.fromkeys("′’‘´", "'"),
    **dict.fromkeys("Σ∑", " sum"),
    **dict.fromkeys("″”", "''"),
    "‴": "'''",
    "∂": " diff",
    "∇": " grad",
    "Ĝ": " Ghat",
    "Ĥ": " H",
    "\u0302": "hat",
    "𝔼": " E",
    "ℓ": "l",
    "∥": "_parallel",
    "⊥": "_perp",
    "½": "(1/2)",
    "¼": "(1/4)",
    "¾": "(3/4)",
    "⅛": "(1/8)",
    "\ufeff": " ",
}
_SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ", "0123456789-T"))
_CLOSERS = dict(zip("([<", ")]>"))


def _spell(character: str, before: str) -> str:
    if character in _SPELLED:
        return _SPELLED[character]
    if character in _SUPERSCRIPTS:
        return "^" * (before not in _SUPERSCRIPTS) + _SUPERSCRIPTS[character]
    plain = unicodedata.normalize("NFKC", character)
    match unicodedata.name(plain[0], "").split():
        case ["GREEK", case, "LETTER", letter]:
            name = letter.lower().replace("lamda", "lambda")
            # A Greek letter starts a new name, except in ddσ and x_α.
            return " " * (before not in ("d", "_")) + (name.capitalize() if case == "CAPITAL" else name)
    return plain


def spelled_out(text: str) -> tuple[str, Sequence[int]]:
    """The text in ASCII, and for each of its offsets the offset in the original."""
    if len(text) > MAX_LENGTH:
        raise WickeryError(
            f"The expression has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.",
            fix="Split it into sums that are asked for one at a time.",
        )
    if text.isascii():
        return text, range(len(text) + 1)
    pieces = [c if c.isascii() else _spell(c, before) for before, c in zip(" " + text, text)]
    return "".join(pieces), [offset for offset, piece in enumerate([*pieces, " "]) for _ in piece]


def match_brackets(plain: str, text: str, offsets: Sequence[int]) -> None:
    opened: list[int] = []
    for offset, character in enumerate(plain + "\0"):
        if character in _CLOSERS:
            opened.append(offset)
            if len(opened) > MAX_NESTING:
                raise WickeryError(
                    f"Brackets are nested more than {MAX_NESTING} deep.",
                    Place(text, offsets[offset]),
                    "Multiply out the inner ones.",
                )
        elif character in ")]>" or offset == len(plain):
            if not opened and offset < len(plain):
                opener = next(o for o, closer in _CLOSERS.items() if closer == character)
                raise WickeryError(
                    f"This {character} closes nothing.",
                    Place(text, offsets[offset]),
                    f"Remove it, or add the {opener} that it closes.",
                )
            if opened and _CLOSERS[opener := plain[start := opened.pop()]] != character:
                where = "at the end" if offset == len(plain) else f"before the {character} that follows"
                raise WickeryError(
                    f"This {opener} is never closed.",
                    Place(text, offsets[start]),
                    f"Add a {_CLOSERS[opener]} {where}.",
                )
