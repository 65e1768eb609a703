"""`graphmill analyze`."""

import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from graphmill.cli.file_options import FileOptions, InputFile, add_file_options
from graphmill.cli.run import Verbose
from graphmill.core.paths import WORKFLOW_ROOT
lazy from graphmill.cli.analysis import analyze_file
lazy from graphmill.cli.workflow import handle_interrupts, replace_unwritable_cache
lazy from graphmill.pipeline.fork_client import ForkClient, is_fork_server_enabled

PRELOADED_SCRIPTS = (
    "prepare_dataset",
    "split_dataset",
    "fit_blocks",
    "predict_links",
    "present_dataset",
)


@add_file_options
def analyze(
    file: InputFile,
    options: FileOptions,
    out: Annotated[Path | None, typer.Option(help="The directory for config and results.")] = None,
    resolution: Annotated[
        float | None,
        typer.Option(help="Of the communities, 1 by default. A higher one gives more of them."),
    ] = None,
    cores: Annotated[int | None, typer.Option(min=1, help="By default, all.")] = None,
    verbose: Verbose = False,
) -> None:
    """Analyse one graph or knowledge graph, and write a report."""
    os.environ.pop("SNAKEMAKE_PROFILE", None)  # `analyze` runs on this machine
    replace_unwritable_cache()
    with handle_interrupts(), ExitStack() as stack:
        fork_client = None
        if is_fork_server_enabled():
            # The server imports on another core while this process reads the file.
            scripts = (
                WORKFLOW_ROOT / "workflow" / "scripts" / f"{step}.py" for step in PRELOADED_SCRIPTS
            )
            fork_client = stack.enter_context(closing(ForkClient.connect(scripts)))
        analyze_file(file, options, out, cores, verbose, fork_client, resolution)
