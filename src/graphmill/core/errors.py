"""The exception for invalid user input, and spelling suggestions for its message."""

from collections.abc import Iterable
from difflib import get_close_matches
from string.templatelib import Template

from graphmill.core.messages import Message

# `get_close_matches` is linear in the number of choices, and must not delay the error.
MAX_CHOICES = 200_000


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message is complete without a traceback."""

    def __init__(self, message: str | Template) -> None:
        self.message = Message(message)
        super().__init__(self.message)


def format_close_matches(query: str, choices: Iterable[str]) -> str:
    """Return " Did you mean ...?" with up to three `choices` close to `query`, or "" if none is."""
    choices = list(choices)
    if len(choices) > MAX_CHOICES:
        return ""
    by_casefold = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(query.casefold(), by_casefold, n=3)
    if not matches:
        return ""
    return " Did you mean " + " or ".join(repr(by_casefold[name]) for name in matches) + "?"
