from pathlib import Path
from typing import TYPE_CHECKING

from graphmill.data.graph import Graph
from graphmill.io.outputs import write_outputs
from graphmill.methods.block_model.environment import locate_interpreter
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.links.split import load_link_splits
from graphmill.tasks.links.step import predict_links

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
method = ConfiguredMethod(**snakemake.params.method, threads=snakemake.threads)
python = None
if snakemake.input.graph_tool:
    python = locate_interpreter(snakemake.params.graph_tool_python)
graph, splits = Graph.load(snakemake.input.data), load_link_splits(Path(snakemake.input.splits))
write_outputs(snakemake.output, predict_links(graph, splits, method, python))
