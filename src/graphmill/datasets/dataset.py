"""The schema of a data set entry, shared by configs and the catalog."""

from functools import cache
from pathlib import Path
from typing import Self

import yaml
from pydantic import Field, model_validator

from graphmill.io.options import ReadOptions
from graphmill.io.table_writer import read_rows

CATALOG_DIRECTORY = Path(__file__).parent
BUNDLED_DIRECTORY = CATALOG_DIRECTORY / "bundled"
# An OpenKE file takes its names from these, if they are in its directory.
OPENKE_NAME_FILES = ("entity2id.txt", "relation2id.txt")
GRAPH_KEYS = ("edges", "labels", "values", "features")
TRIPLE_KEYS = (
    "triples",
    "valid",
    "test",
    "extra_test",
    "test_graph",
    "valid_negatives",
    "test_negatives",
    "entity_labels",
    "relation_labels",
)
# The file keys that only have a meaning beside others.
REQUIRED_KEYS = {
    "extra_test": ("test_graph",),
    "test_graph": ("test",),
    "valid_negatives": ("valid", "test_negatives"),
    "test_negatives": ("test", "valid_negatives"),
}
FILE_KEYS = GRAPH_KEYS + TRIPLE_KEYS


class Dataset(ReadOptions):
    edges: str | None = Field(None, description="the file of a graph")
    labels: str | None = Field(None, description="a file of nodes and their classes")
    values: str | None = Field(None, description="a file of nodes and a number for each")
    features: str | None = Field(None, description="a file of nodes and their attributes")
    triples: str | None = Field(None, description="the file of a knowledge graph")
    valid: str | None = Field(None, description="its validation triples, if it comes split")
    test: str | None = Field(None, description="its test triples, if it comes split")
    test_graph: str | None = Field(
        None, description="other triples, from which the test triples are predicted, untrained"
    )
    extra_test: str | None = Field(None, description="more test triples for `test_graph`")
    valid_negatives: str | None = Field(None, description="false triples, to choose thresholds")
    test_negatives: str | None = Field(None, description="false triples, to measure accuracy")
    entity_labels: str | None = Field(None, description="a file of entities and the text to show")
    relation_labels: str | None = Field(None, description="the same for relations")
    queries: list[tuple[str, str]] = Field([], description="heads and relations for the report")
    credit: str = Field("", description="whom the report cites for the data")

    @model_validator(mode="after")
    def _validate_file_keys(self) -> Self:
        if (self.edges is None) == (self.triples is None):
            raise ValueError("Exactly one of `edges` and `triples` is required")
        main_key = "edges" if self.edges else "triples"
        excluded_keys = (*TRIPLE_KEYS, "queries") if self.edges else GRAPH_KEYS
        if conflicts := [key for key in excluded_keys if getattr(self, key)]:
            raise ValueError(f"`{conflicts[0]}` and `{main_key}` are mutually exclusive")
        for key, required_keys in REQUIRED_KEYS.items():
            if key in self.files and (absent := [k for k in required_keys if k not in self.files]):
                raise ValueError(f"`{key}` needs `{absent[0]}`")
        if self.test_graph and self.test_negatives:
            raise ValueError("`test_graph` and `test_negatives` are mutually exclusive")
        return self

    @property
    def files(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in FILE_KEYS if getattr(self, key)}

    def can_provide(self, input_type: str) -> bool:
        """Return whether the files may contain `input_type`, such as "labels". None is read."""
        if input_type == "labels":
            may_carry_labels = (self.edges or "").lower().endswith((".mat", ".npz", ".graph"))
            return bool(self.labels or self.label_column) or may_carry_labels
        if input_type == "values":
            return bool(self.values or self.value_column)
        return input_type in self.files


def list_companion_files(files: dict[str, str]) -> list[str]:
    """Return the paths that are read too, if they exist, for a data set with `files`."""
    paths = map(Path, files.values()) if "triples" in files else []
    return sorted({str(path.with_name(name)) for path in paths for name in OPENKE_NAME_FILES})


def list_sources(dataset: str) -> list[dict[str, str]]:
    """Return the rows of `sources.tsv` for `dataset`."""
    return [
        row for row in read_rows(CATALOG_DIRECTORY / "sources.tsv") if row["dataset"] == dataset
    ]


@cache
def load_catalog(section: str) -> dict[str, Dataset]:
    """Return the data sets of `section`, which is "bundled" or "downloads", by name."""
    entries = yaml.load((CATALOG_DIRECTORY / f"{section}.yaml").read_bytes(), yaml.CSafeLoader)
    return {name: Dataset(**entry) for name, entry in entries.items()}
