"""The command line. Each command is a thin wrapper on the Python function of the same name."""

import gc
import re
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from wickery.cli.signatures import Command
from wickery.cli.terminal import progress_shown, terminal_safe
from wickery.errors import WickeryError, nearest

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


class _Wickery(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def invoke(self, ctx: click.Context) -> None:
        with terminal_safe():
            super().invoke(ctx)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            raise WickeryError(f"There is no command {name.strip()}.", fix=nearest(name, list(COMMANDS)))
        return Command(getattr(import_module(f"wickery.cli.{COMMANDS[name]}"), name))


@click.group(cls=_Wickery, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="wickery")
def _wickery() -> None:
    """Feynman diagrams of wide neural networks. Try: wickery expand "<z[a]^4>" """


def main(argv: Sequence[str] | None = None) -> None:
    """Run one command. It ends by raising SystemExit."""
    gc.set_threshold(100_000)  # terms are tuples without cycles, and searching them for any is wasted
    words = sys.argv[1:] if argv is None else argv
    # Algebra may begin with a minus sign. A space in front keeps it from being taken for an option.
    words = [f" {word}" if word.startswith("-") and not _OPTION.fullmatch(word) else word for word in words]
    try:
        with progress_shown():
            _wickery.main(words, "wickery", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (WickeryError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("error: This needs more memory than there is. Ask for less at once.", file=sys.stderr)
        sys.exit(2)
    except (KeyboardInterrupt, click.Abort):
        sys.exit(130)
    sys.exit(0)
