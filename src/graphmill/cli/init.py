"""`graphmill init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from graphmill.core.errors import InputError

TEMPLATE = Path(__file__).with_name("first_config.yaml")
GITIGNORE_CONTENT = "/results/\n/.snakemake/\n__pycache__/\n"


def init(
    directory: Annotated[Path, typer.Argument(help="By default, this one.")] = Path(),
) -> None:
    """Start a study: write a commented config.yaml and a .gitignore."""
    config = directory / "config.yaml"
    directory.mkdir(parents=True, exist_ok=True)
    if not write_if_absent(config, TEMPLATE.read_text(encoding="utf-8")):
        raise InputError(f"{config} already exists.")
    write_if_absent(directory / ".gitignore", GITIGNORE_CONTENT)
    directory_option = "" if directory == Path() else f" --directory {shlex.quote(str(directory))}"
    print(f"Wrote {config}. Name your files in it, then: graphmill run{directory_option}")


def write_if_absent(path: Path, text: str) -> bool:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True
