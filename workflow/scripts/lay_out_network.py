from pathlib import Path
from typing import TYPE_CHECKING

from graphmill.analysis.layout.step import write_layout
from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
node_tables = [Path(path) for path in snakemake.input.node_tables]
data, layout = Path(snakemake.input.data), Path(snakemake.output[0])
write_layout(data, snakemake.params.is_triples, node_tables, layout)
