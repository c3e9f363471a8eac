"""What the commands share: reading an argument, and printing an expansion as text or JSON."""

import json
import sys
from typing import Annotated, Any

from wickery.cli.signatures import Option
from wickery.cli.terminal import say as say
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.json_listing import json_pieces
from wickery.listing import Detail, listing

Json = Annotated[bool, Option("--json", help="Print JSON.")]


def argument(text: str) -> str:
    """The text of an argument. A lone - is read from standard input."""
    try:
        return (sys.stdin.read() if text == "-" else text).strip()
    except UnicodeError as error:
        raise WickeryError(f"Standard input is not text: {error}.") from None


def emit_json(value: Any) -> None:
    say(json.dumps(value))


def show_expansion(
    expansion: Expansion, as_json: bool, summary: bool = False, total: bool = False, latex: bool = False
) -> None:
    detail: Detail = "summary" if summary else "total" if total else "all"
    if as_json:
        for piece in json_pieces(expansion, detail):
            say(piece, end="")
        say()
    else:
        for line in listing(expansion, detail, latex):
            say(line)
