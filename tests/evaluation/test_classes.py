import pytest

from graphmill import InputError
from graphmill.cli.flags import CLI
from graphmill.core.messages import render_message
from graphmill.evaluation.classes import validate_class_count


def test_class_limit_error_suggests_values_option_for_each_interface():
    with pytest.raises(InputError, match=r"6,000 classes.*`values`") as raised:
        validate_class_count(6000, 6000)
    assert "`--values`" in render_message(raised.value.message, CLI)
