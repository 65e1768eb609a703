from typing import TYPE_CHECKING

from graphmill.data.graph import Graph
from graphmill.io.outputs import write_outputs
from graphmill.methods.block_model.environment import locate_interpreter
from graphmill.methods.block_model.fit import BlockFit
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.blocks.step import select_blocks
from graphmill.tasks.configured_method import ConfiguredMethod

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
method = ConfiguredMethod(**snakemake.params.method, threads=snakemake.threads)
python = None
if snakemake.input.graph_tool:
    python = locate_interpreter(snakemake.params.graph_tool_python)
graph = Graph.load(snakemake.input.data)
restarts = [BlockFit.load(path) for path in snakemake.input.restarts]
write_outputs(snakemake.output, select_blocks(graph, restarts, method, python))
