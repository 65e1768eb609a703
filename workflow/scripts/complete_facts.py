from pathlib import Path
from typing import TYPE_CHECKING

from graphmill.data.triples import Triples
from graphmill.io.outputs import write_outputs
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.completion.step import complete_triples
from graphmill.tasks.configured_method import ConfiguredMethod

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
method = ConfiguredMethod(**snakemake.params.method, threads=snakemake.threads)
triples = Triples.load(snakemake.input.data)
queries, checkpoint = snakemake.params.queries, Path(snakemake.params.checkpoint)
write_outputs(snakemake.output, complete_triples(triples, method, queries, checkpoint))
