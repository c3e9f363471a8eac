"""What the commands share: reading an argument, and printing an expansion as text or JSON."""

import json
import sys
from typing import Annotated, Any

from wickery.cli.signatures import Option
from wickery.cli.terminal import say as say
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.listing import as_json, listing

Json = Annotated[bool, Option("--json", help="Print JSON.")]


def argument(text: str) -> str:
    """The text of an argument. A lone - is read from standard input."""
    try:
        return (sys.stdin.read() if text == "-" else text).strip()
    except UnicodeError as error:
        raise WickeryError(f"Standard input is not text: {error}.") from None


def emit_json(value: Any) -> None:
    say(json.dumps(value))


def expansion_json(expansion: Expansion, summary: bool = False, total: bool = False) -> dict[str, Any]:
    return as_json(expansion, "summary" if summary else "total" if total else "all")


def show_expansion(
    expansion: Expansion, as_json: bool, summary: bool = False, total: bool = False, latex: bool = False
) -> None:
    if as_json:
        emit_json(expansion_json(expansion, summary, total))
    else:
        for line in listing(expansion, "summary" if summary else "total" if total else "all", latex):
            say(line)
