from typing import TYPE_CHECKING

from graphmill.evaluation.published import COLUMNS, compare_with_published
from graphmill.io.table_writer import concatenate_metrics, write_rows
from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
metrics = concatenate_metrics(snakemake.params.runs, snakemake.input)
for name, path in snakemake.output.items():
    write_rows(path, compare_with_published(snakemake.params.published[name], metrics), COLUMNS)
