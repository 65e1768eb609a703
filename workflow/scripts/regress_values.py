from typing import TYPE_CHECKING

from graphmill.data.graph import Graph
from graphmill.evaluation.splits import load_node_splits
from graphmill.io.outputs import write_outputs
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.regression.step import regress_values

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
method = ConfiguredMethod(**snakemake.params.method, threads=snakemake.threads)
graph, splits = Graph.load(snakemake.input.data), load_node_splits(snakemake.input.splits)
write_outputs(snakemake.output, regress_values(graph, splits, method))
