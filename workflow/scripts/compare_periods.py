from typing import TYPE_CHECKING

from graphmill.data.graph import Graph
from graphmill.io.outputs import write_outputs
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.periods.step import compare_dataset_periods

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
graph, resolution = Graph.load(snakemake.input.data), snakemake.params.resolution
write_outputs(snakemake.output, compare_dataset_periods(graph, resolution, snakemake.threads))
