"""What the commands share: reading an argument, and printing an expansion as text or JSON."""

import json
import sys
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from wickery.cli.terminal import say as say
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.listing import as_json, listing

Command = Callable[..., None]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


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


def option_group(name: str, reader: Callable[..., object]) -> Callable[[Command], Command]:
    """Gives a command the options of `reader`. What that returns becomes its parameter `name`."""

    def decorate(command: Command) -> Command:
        own = [item for item in signature(command).parameters.values() if item.name != name]
        added = [item.replace(kind=Parameter.KEYWORD_ONLY) for item in signature(reader).parameters.values()]

        @wraps(command)
        def with_options(**arguments: Any) -> None:
            group = reader(**{item.name: arguments.pop(item.name) for item in added})
            command(**arguments, **{name: group})

        with_options.__signature__ = signature(command).replace(parameters=own + added)  # type: ignore[attr-defined]
        with_options.__annotations__ = {item.name: item.annotation for item in own + added}
        return with_options

    return decorate
