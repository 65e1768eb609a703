"""The commands of the CLI.

`graphmill --help` imports the file of every command, so those import nothing slow at the top.
"""

lazy from graphmill.cli.app import main

__all__ = ["main"]
