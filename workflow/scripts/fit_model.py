from pathlib import Path
from typing import TYPE_CHECKING

from graphmill.data.triples import Triples
from graphmill.evaluation.splits import load_assignment
from graphmill.io.outputs import write_outputs
from graphmill.pipeline.job_log import configure_logging
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.ranking.step import evaluate_ranking

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
method = ConfiguredMethod(**snakemake.params.method, threads=snakemake.threads)
triples, parts = Triples.load(snakemake.input.data), load_assignment(snakemake.input.splits)
queries, checkpoint = snakemake.params.queries, Path(snakemake.params.checkpoint)
write_outputs(snakemake.output, evaluate_ranking(triples, parts, method, queries, checkpoint))
