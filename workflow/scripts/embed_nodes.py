from typing import TYPE_CHECKING

from graphmill.data.graph import Graph
from graphmill.io.outputs import write_outputs
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.embedding.step import embed_nodes

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
method = ConfiguredMethod(**snakemake.params.method, threads=snakemake.threads)
graph = Graph.load(snakemake.input.data)
write_outputs(snakemake.output, embed_nodes(graph, method, *snakemake.input.files))
