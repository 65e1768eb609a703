"""The report's model of a data set: its nodes, edges, layout and answer tables."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from graphmill.analysis.layout.network import NetworkLayout
from graphmill.data.graph import Graph
from graphmill.data.triples import Triples
from graphmill.methods.knowledge_graph.lookup import NameResolver, shorten_iri
from graphmill.report.columns import (
    CLASS_COLUMNS,
    PREDICTION_COLUMNS,
    RESERVED_COLUMNS,
    NodeColumn,
    build_attribute_columns,
    build_node_column,
    is_numeric_column,
    read_string_table,
)
from graphmill.report.periods import ReportPeriods
from graphmill.report.section import NodeColumnSpec, NodeColumnType
from graphmill.report.style import LIGHT_GRAY, Palette, get_palette_color

MAX_COLORED_GROUPS, MAX_ATTRIBUTES = 60, 12
NAME_COLUMNS = ("source", "target", "head", "relation", "tail")
TRIPLE_COLUMNS = ("head", "relation", "tail", "score", "reason", "caveat")
# Only these columns get color swatches in tables and cards. Each palette has its own shape.
SWATCH_PALETTES: dict[str, Palette] = {
    "community": "community",
    "cluster": "community",
    "block": "block",
    "known": "class",
    "predicted": "class",
}


class ReportNetwork:
    """A graph or a set of triples, with its layout and its node columns.

    `labels` maps a name to its display label, where the two differ. `answer_paths` has the paths of
    those of the tables "nodes", "links", "facts" and "periods" that exist. `answers_directory` is
    their directory as it is shown to the user.
    """

    def __init__(
        self,
        data: Graph | Triples,
        layout: NetworkLayout,
        answer_paths: Mapping[str, Path],
        answers_directory: str,
    ) -> None:
        self.layout = layout
        self.answer_paths, self.answers_directory = answer_paths, answers_directory
        self.weights: np.ndarray | None = None
        self.relations: np.ndarray | None = None
        self.relation_names: list[str] = []
        self._graph = data if isinstance(data, Graph) else None
        self.signed = self._graph is not None and self._graph.signed
        self.periods: ReportPeriods | None = None
        if self._graph and "periods" in answer_paths:
            self.periods = ReportPeriods.read(answer_paths["periods"], self._graph)
        if isinstance(data, Graph):
            self.names, self.directed = data.names.texts, data.directed
            self.sources, self.targets = data.sources, data.targets
            self.weights = data.weights if data.weight else None
            self.nouns = {"node": "node", "nodes": "nodes", "edge": "edge", "edges": "edges"}
            labels = [shorten_iri(name) for name in self.names]
        else:
            self.names, self.directed = data.entities.texts, True
            self.sources, self.relations, self.targets = np.asarray(data.known).T
            self.relation_names = NameResolver(data).relation_texts
            self.nouns = {"node": "entity", "nodes": "entities", "edge": "fact", "edges": "facts"}
            labels = NameResolver(data).labels
        pairs = zip(self.names, labels, strict=True)
        self.labels = {name: label for name, label in pairs if label and label != name}
        self.degree_order = np.argsort(-layout.edge_counts, kind="stable")
        self.suggested_links = self._read_suggestions("links")
        self.suggested_triples = self._read_suggestions("facts").filter(TRIPLE_COLUMNS)
        if isinstance(data, Triples) and len(self.suggested_triples):
            relation_texts = NameResolver(data).relation_texts_by_name
            self.suggested_triples["relation"] = self.suggested_triples.relation.map(relation_texts)
        self.columns: dict[str, NodeColumn] = {}

    def read_columns(
        self, specs: Mapping[str, NodeColumnSpec], extra_values: Mapping[str, Sequence[object]]
    ) -> None:
        """Fill `columns` from `nodes.tsv`, then `extra_values`, then the graph's attributes.

        `specs` declares columns by key, and the types of the others are inferred. A "degree" column
        and the layout's grouping are added if they are missing.
        """
        table = self._read_answer_table("nodes")
        if len(table):
            for key, strings in table.set_index("name").reindex(self.names, fill_value="").items():
                self._add_column(key, strings, specs.get(key))
        self._drop_redundant_predictions()
        for key, values in extra_values.items():
            if isinstance(values[0], list):
                header, _, description, _ = specs.get(key, NodeColumnSpec(key, "nodes"))
                self.columns[key] = NodeColumn(
                    header, "nodes", description, np.fromiter(values, object)
                )
            elif key not in self.columns:
                strings = pd.Series(values, dtype=object).fillna("").astype(str)
                self._add_column(key, strings, specs.get(key))
        if self._graph:
            self._add_input_columns(self._graph)
        if "degree" not in self.columns:
            header = "facts" if self.relation_names else "degree"
            description = f"The number of {self.nouns['edges']} that each is part of."
            self.columns["degree"] = NodeColumn(
                header, "measure", description, self.layout.edge_counts * 1.0
            )
        if self.layout.grouped_by and self.layout.grouped_by not in self.columns:
            disc_values = np.array([value or "" for value in self.layout.disc_values], object)
            description = "A densely linked part of the network, found for this drawing."
            key = self.layout.grouped_by
            self.columns[key] = NodeColumn(
                key, "group", description, disc_values[self.layout.disc_indices]
            )

    def get_column_keys(self, column_type: NodeColumnType) -> list[str]:
        return [key for key, column in self.columns.items() if column.column_type == column_type]

    @property
    def color_column(self) -> str:
        """The key of the group column that colors the nodes by default, or an empty string."""
        groups = [
            key for key in self.get_column_keys("group") if len(self.columns[key].value_counts) > 1
        ]
        preferred = [self.layout.grouped_by, "community", "block", "predicted", "known"]
        return next((key for key in [*preferred, *groups] if key in groups), "")

    @property
    def size_column(self) -> str:
        return "pagerank" if "pagerank" in self.columns else "degree"

    @property
    def member_order_column(self) -> str:
        """The key of the column that sorts a group's members, as in the group tables."""
        return "strength" if "strength" in self.columns else "degree"

    def get_group_colors(self, key: str) -> dict[str, str]:
        """Return the color of each of the `MAX_COLORED_GROUPS` largest groups of column `key`.

        A class has the same color in all of `CLASS_COLUMNS`.
        """
        sizes = self.columns[key].value_counts
        if len(sizes) > MAX_COLORED_GROUPS:
            sizes = sizes[sizes > 1]
        values = sizes.index[:MAX_COLORED_GROUPS].tolist()
        if key in CLASS_COLUMNS:
            color_indices = [self._class_indices[value] for value in values]
        elif all(re.fullmatch(r"0|[1-9][0-9]{0,5}", value) for value in values):
            color_indices = [int(value) for value in values]
        else:
            color_indices = list(range(len(values)))
        palette = SWATCH_PALETTES.get(key, "block" if key.startswith("block") else "community")
        colors = [get_palette_color(index, palette) for index in color_indices]
        return dict(zip(values, colors, strict=True))

    def get_node_colors(self, key: str) -> np.ndarray:
        if not key:
            return np.full(len(self.names), get_palette_color(0, "community"))
        colors = pd.Series(self.columns[key].values).map(self.get_group_colors(key))
        return colors.fillna(LIGHT_GRAY).to_numpy()

    @cached_property
    def _class_indices(self) -> dict[str, int]:
        """The palette index of each class, as in the figures, then of each label combination."""
        values: list[str] = []
        if self._graph and self._graph.labels:
            values.extend(self._graph.labels.classes.texts)
        for key in CLASS_COLUMNS:
            if key in self.columns:
                values.extend(self.columns[key].value_counts.index)
        return {value: index for index, value in enumerate(dict.fromkeys(values))}

    @property
    def square_side(self) -> str:
        """The side of a bipartite graph that is drawn as squares: the smaller one."""
        return self.columns["side"].value_counts.index[-1] if "side" in self.columns else ""

    def get_label(self, name: str) -> str:
        return self.labels.get(name, name)

    def rank_nodes(self, key: str) -> np.ndarray:
        """Return the node indices by descending value of column `key`, with ties by degree."""
        order = self.degree_order
        return order[np.argsort(-self.columns[key].values[order], kind="stable")]

    def get_non_missing_mask(self, key: str) -> np.ndarray:
        if key not in self.columns:
            return np.zeros(len(self.names), bool)
        values = self.columns[key].values
        return ~pd.isna(values) & (values != "")

    def _drop_redundant_predictions(self) -> None:
        """Drop the prediction columns if every target is known, since they only repeat it."""
        for suffix in ("", "_value"):
            if self.get_non_missing_mask(f"known{suffix}").all():
                for key in PREDICTION_COLUMNS:
                    self.columns.pop(key + suffix, None)

    def _add_input_columns(self, graph: Graph) -> None:
        """Add the class labels and the first `MAX_ATTRIBUTES` attributes of `graph`."""
        labels = graph.labels
        if labels and not labels.multilabel and "known" not in self.columns:
            classes = np.full(len(self.names), "", object)
            classes[labels.pairs[:, 0]] = labels.classes.texts[labels.pairs[:, 1]]
            self.columns["known"] = NodeColumn(graph.label_column or "class", "group", "", classes)
        if graph.features is None:
            return
        headers = {column.header for column in self.columns.values()}
        for attribute in build_attribute_columns(graph.features)[:MAX_ATTRIBUTES]:
            if attribute.header in {*headers, *self.columns, *RESERVED_COLUMNS}:
                attribute.header += " (given)"
            self.columns[attribute.header] = attribute

    def _add_column(self, key: str, strings: pd.Series, spec: NodeColumnSpec | None) -> None:
        has_classes = self._graph is not None and self._graph.labels is not None
        if column := build_node_column(key, strings, spec, has_classes):
            self.columns[key] = column

    def _read_answer_table(self, name: str) -> pd.DataFrame:
        if name not in self.answer_paths:
            return pd.DataFrame()
        return read_string_table(self.answer_paths[name])

    def _read_suggestions(self, name: str) -> pd.DataFrame:
        """Read the answer table `name`, parsing numeric columns other than `NAME_COLUMNS`."""
        table = self._read_answer_table(name)
        for key, strings in table.items():
            if key not in NAME_COLUMNS and is_numeric_column(strings):
                table[key] = pd.to_numeric(strings.where(strings != ""))
        return table
