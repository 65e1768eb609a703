import copy
import json
import pickle

import pytest

from graphmill import InputError
from graphmill.cli.flags import CLI
from graphmill.core.messages import CONFIG, Message, Option, render_message
from graphmill.io.ambiguity import AmbiguousFileError


@pytest.mark.parametrize(
    ("option", "argument", "key", "flag"),
    [
        (Option("header", True), "header=True", "header: true", "--read header=true"),
        (Option("directed", True), "directed=True", "directed: true", "--directed"),
        (Option("directed", False), "directed=False", "directed: false", "--read directed=false"),
        (Option("sheet", "a b"), "sheet='a b'", 'sheet: "a b"', "--read 'sheet=a b'"),
        (Option("missing", []), "missing=[]", "missing: []", "--read 'missing=[]'"),
        (Option("label_column"), "label_column", "label_column", "--label-column"),
        (Option("columns"), "columns", "columns", "--read columns=..."),
    ],
)
def test_each_interface_renders_option(option, argument, key, flag):
    error = InputError(t"Set {option}.")
    assert str(error) == f"Set `{argument}`."
    assert render_message(error.message, CONFIG) == f"Set `{key}`."
    assert render_message(error.message, CLI) == f"Set `{flag}`."


def test_nested_message_keeps_options_and_plain_text_is_unchanged():
    cell, advice = "`header`", Message(t"set {Option('header')}")
    message = Message(t"{1200:,} cells are {cell!r}: {advice}")
    assert render_message(message, CLI) == "1,200 cells are '`header`': set `--read header=...`"
    assert json.loads(json.dumps(message)) == "1,200 cells are '`header`': set `header`"


@pytest.mark.parametrize(
    "error",
    [
        InputError(t"Set {Option('header', True)}."),
        AmbiguousFileError("?", {"yes": {"header": True}}),
    ],
)
def test_copied_error_keeps_options(error):
    for duplicate in (copy.deepcopy(error), pickle.loads(pickle.dumps(error))):
        assert "--read header=true" in render_message(duplicate.message, CLI)
