from typing import TYPE_CHECKING

from graphmill.data.graph import Graph
from graphmill.datasets.loading import build_parse_record
from graphmill.io.concatenation import concatenate_periods
from graphmill.io.table_writer import read_json, write_json
from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
names = snakemake.params.names
graph = concatenate_periods(dict(zip(names, map(Graph.load, snakemake.input.data), strict=True)))
graph.save(snakemake.output.data)
record = build_parse_record(graph, {})
for name, member in zip(names, map(read_json, snakemake.input.records), strict=True):
    record["account"] += [f"{name}:", *member["account"]]
    record["sha256"] |= {f"{name}: {file}": digest for file, digest in member["sha256"].items()}
write_json(snakemake.output.record, record)
