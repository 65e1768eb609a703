"""The `graphmill` command. Each subcommand has its own module."""

import io
import sys
from typing import Annotated
lazy from importlib.metadata import version

import typer

from graphmill.cli.analyze import analyze
from graphmill.cli.flags import CLI
from graphmill.cli.init import init
from graphmill.cli.inspect import inspect
from graphmill.cli.predict import predict
from graphmill.cli.propagate import propagate
from graphmill.cli.run import run
from graphmill.core.errors import InputError
from graphmill.core.messages import render_message
from graphmill.core.startup import reduce_garbage_collection

app = typer.Typer(
    help="Classic graph learning, from a file to a report.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run)
app.command()(init)
app.command()(analyze)
app.command()(inspect)
app.command()(propagate)
app.command()(predict)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"graphmill {version('graphmill')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    reduce_garbage_collection()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except InputError as error:
        sys.exit(f"graphmill: {render_message(error.message, CLI)}")
    except OSError as error:
        sys.exit(f"graphmill: {error}")
