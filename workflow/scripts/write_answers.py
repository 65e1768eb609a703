from typing import TYPE_CHECKING

from graphmill.io.outputs import write_outputs
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.answers import collect_answers
from graphmill.tasks.results import DatasetResults

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
root, dataset = snakemake.wildcards.root, snakemake.wildcards.dataset
results = DatasetResults(
    root, dataset, snakemake.input.data, snakemake.params.runs, snakemake.input.metrics
)
write_outputs(snakemake.output, collect_answers(results).outputs)
