from typing import TYPE_CHECKING

from graphmill.data.graph import Graph
from graphmill.methods.block_model.environment import locate_interpreter
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.blocks.step import fit_restart
from graphmill.tasks.configured_method import ConfiguredMethod

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
method = ConfiguredMethod(**snakemake.params.method, threads=snakemake.threads)
python = None
if snakemake.input.graph_tool:
    python = locate_interpreter(snakemake.params.graph_tool_python)
graph, restart = Graph.load(snakemake.input.data), int(snakemake.wildcards.restart)
fit = fit_restart(graph, method, restart, snakemake.params.is_optional, python)
fit.save(snakemake.output.fit)
