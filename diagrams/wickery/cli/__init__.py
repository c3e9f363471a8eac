"""The command line. Each command is a thin wrapper on the Python function of the same name."""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from wickery.cli.terminal import progress_shown, terminal_safe
from wickery.errors import WickeryError

# Only the module of the command that was asked for is imported.
COMMANDS = {
    "expand": "symbolic",
    "check": "symbolic",
    "recursion": "symbolic",
    "evaluate": "evaluate",
    "simulate": "simulate",
    "critical": "critical",
    "update": "learning",
    "projectors": "learning",
    "predict": "learning",
}
_OPTION = re.compile(r"-|--|-h|-o|-o.+\.[A-Za-z]{3,4}|--[A-Za-z][\w-]*(=.*)?", re.DOTALL)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wickery {version('wickery')}")
        raise typer.Exit


def _wickery(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Feynman diagrams of wide neural networks. Try: wickery expand "<z[a]^4>" """


def _app(first: str) -> typer.Typer:
    app = typer.Typer(
        callback=_wickery,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",  # rich's own markup would swallow indices such as [i,a]
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [first] if first in COMMANDS else COMMANDS:
        app.command(name)(getattr(import_module(f"wickery.cli.{COMMANDS[name]}"), name))
    return app


def main(argv: Sequence[str] | None = None) -> None:
    """Run one command. It ends by raising SystemExit."""
    words = sys.argv[1:] if argv is None else argv
    # Algebra may begin with a minus sign. A space in front keeps it from being taken for an option.
    words = [f" {word}" if word.startswith("-") and not _OPTION.fullmatch(word) else word for word in words]
    try:
        with terminal_safe(), progress_shown():
            _app(words[0] if words else "")(words, prog_name="wickery")
    except WickeryError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("error: This needs more memory than there is. Ask for less at once.", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
