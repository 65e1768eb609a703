from typing import TYPE_CHECKING

from graphmill.io.table_writer import concatenate_metrics, write_rows
from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
write_rows(snakemake.output[0], concatenate_metrics(snakemake.params.runs, snakemake.input))
