"""A click command from a function's annotations.

typer does the same, but its start takes half of the time that a small question is allowed.
"""

from collections.abc import Callable, Iterator
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

import click


class Option:
    def __init__(self, *names: str, help: str, metavar: str | None = None, section: str = "Options") -> None:
        self.names, self.help, self.metavar, self.section = names, help, metavar, section


class Argument(NamedTuple):
    help: str


class Group(NamedTuple):
    """Stands for the options of `reader`, and gets what that returns."""

    reader: Callable[..., Any]


Declared = tuple[click.Parameter, Option | Argument]


def _declared(function: Callable[..., Any]) -> Iterator[Declared]:
    for name, item in signature(function).parameters.items():
        annotation, about = get_args(item.annotation)
        kind, *_ = get_args(annotation) or [annotation]  # without its "| None"
        if isinstance(about, Group):
            yield from _declared(about.reader)
        elif isinstance(about, Argument):
            yield click.Argument([name]), about
        else:
            repeated = get_origin(kind) is list
            kind = get_args(kind)[0] if repeated else kind
            option = click.Option(
                [*(about.names or [f"--{name.replace('_', '-')}"]), name],
                type=click.Path(path_type=Path, readable=False) if kind is Path else kind,
                default=item.default,
                is_flag=kind is bool or None,
                multiple=repeated,
                metavar=about.metavar,
                help=about.help,
            )
            yield option, about


def _call(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    abouts = {name: get_args(item.annotation)[1] for name, item in signature(function).parameters.items()}
    return function(
        **{
            name: _call(a.reader, values) if isinstance(a, Group) else values[name]
            for name, a in abouts.items()
        }
    )


class Command(click.Command):
    def __init__(self, function: Callable[..., None]) -> None:
        self.declared = list(_declared(function))
        parameters = [parameter for parameter, _ in self.declared]
        super().__init__(
            function.__name__, None, lambda **values: _call(function, values), parameters, function.__doc__
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter, about in self.declared:
            title = about.section if isinstance(about, Option) else "Arguments"
            name, _ = parameter.get_help_record(ctx) or (parameter.human_readable_name, "")
            sections.setdefault(title, []).append((name, about.help))
        for title, rows in sorted(sections.items(), key=lambda item: item[0] == "Figures"):
            with formatter.section(title):
                formatter.write_dl(rows)
