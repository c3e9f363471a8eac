"""The one error that Wickery raises for input it refuses."""

from typing import NamedTuple


class Place(NamedTuple):
    """A position in something that the user typed."""

    text: str
    offset: int


class WickeryError(ValueError):
    """A refusal: its cause, where known the place in the input, and the likely fix."""

    def __init__(self, cause: str, place: Place | None = None, fix: str = "") -> None:
        super().__init__(cause, place, fix)
        self.cause, self.place, self.fix = cause, place, fix

    def __str__(self) -> str:
        lines = [self.cause]
        if self.place:
            text, offset = self.place
            start, stop = max(0, offset - 60), offset + 40
            before = "..." * (start > 0) + text[start:offset]
            shown = before + text[offset:stop] + "..." * (stop < len(text))
            lines += ["  " + "".join(c if c.isprintable() else " " for c in shown), f"  {' ' * len(before)}^"]
        return "\n".join([*lines, self.fix] if self.fix else lines)


def nearest(word: str, known: list[str]) -> str:
    """The fix for a misspelt name: the closest of `known`, or else all of them."""
    from difflib import get_close_matches

    folded = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), folded, n=1)
    if close:
        return f"Did you mean {folded[close[0]]}?"
    return f"The choices are {', '.join(known)}." if known else ""
