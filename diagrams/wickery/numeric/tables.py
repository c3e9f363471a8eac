"""Rows of results as plain text."""

from collections.abc import Callable, Sequence


def aligned(rows: Sequence[Sequence[str]], justify: Callable[[str, int], str] = str.rjust) -> list[str]:
    """Indented lines whose columns stand under each other."""
    sizes = [max(map(len, column)) for column in zip(*rows)]
    return [("  " + "   ".join(map(justify, row, sizes))).rstrip() for row in rows]
