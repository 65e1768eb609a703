from graphmill.core import errors


def test_format_close_matches_is_empty_above_max_choices():
    assert errors.format_close_matches("Alise", iter(["Bob", "Alice"])) == " Did you mean 'Alice'?"
    assert errors.format_close_matches("Alise", ["Alice", *map(str, range(200_000))]) == ""
