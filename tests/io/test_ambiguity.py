import re

import pytest
import yaml

from graphmill import InputError, read_graph
from graphmill.core.messages import CONFIG, render_message
from graphmill.data.names import Names
from graphmill.datasets.loading import read_dataset
from graphmill.io.node_tables import read_node_table

TRIPS = "employee,manager,from,to\nAda,Bo,2001,2003\nBo,Cy,2002,2005\n"


def test_error_lists_python_arguments(write):
    with pytest.raises(
        InputError, match=re.escape("  columns=['employee', 'manager'] ")
    ) as error_info:
        read_graph(write(TRIPS))
    assert "--" not in str(error_info.value)


def test_error_lists_valid_config_keys(write):
    files = {"edges": str(write(TRIPS))}
    with pytest.raises(InputError) as error_info:
        read_dataset(files, {}, False)
    message = render_message(error_info.value.message, CONFIG)
    assert "--" not in message
    key = re.findall(r"^  (columns: .*?)   +edges", message, re.MULTILINE)[1]
    assert read_dataset(files, yaml.safe_load(key), False).names.texts.tolist() == [
        "Ada",
        "Bo",
        "Cy",
    ]


def test_read_node_table_error_lists_no_options(write):
    with pytest.raises(InputError, match="Edit the file") as error_info:
        read_node_table(write("Bo,train\nADA,test\n"), Names(["Ada", "Bo"]))
    assert "match_names" not in str(error_info.value)
