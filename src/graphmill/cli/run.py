"""`graphmill run`."""

from typing import Annotated

import typer

lazy from graphmill.cli.workflow import replace_unwritable_cache, run_workflow

Verbose = Annotated[bool, typer.Option("--verbose", help="Show all that Snakemake says.")]


def run(context: typer.Context, verbose: Verbose = False) -> None:
    """Run the workflow in this directory, on its config.yaml if it has one.

    All other arguments go to Snakemake: graphmill run --cores 4 paper
    """
    replace_unwritable_cache()
    run_workflow(context.args, verbose)
