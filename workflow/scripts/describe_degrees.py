from typing import TYPE_CHECKING

from graphmill.data.graph import Graph
from graphmill.io.outputs import write_outputs
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.degrees.step import describe_degrees

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
graph = Graph.load(snakemake.input.data)
outputs = describe_degrees(graph, threads=snakemake.threads, **snakemake.params.protocol)
write_outputs(snakemake.output, outputs)
