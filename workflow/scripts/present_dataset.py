from pathlib import Path
from typing import TYPE_CHECKING

from graphmill.analysis.layout.network import NetworkLayout
from graphmill.io.outputs import write_outputs
from graphmill.io.table_writer import read_json
from graphmill.pipeline.assembly.dataset import render_dataset
from graphmill.pipeline.job_log import configure_logging
from graphmill.report.section import Section
from graphmill.tasks.results import DatasetResults

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
root, dataset = snakemake.wildcards.root, snakemake.wildcards.dataset
results = DatasetResults(
    root, dataset, snakemake.input.data, snakemake.params.runs, snakemake.input.metrics
)
record, layout = read_json(snakemake.input.record), NetworkLayout.load(snakemake.input.layout)
answers = {path.stem: path for path in map(Path, snakemake.input.answers)}
figures, tables = Path(snakemake.output.figures), Path(snakemake.output.tables)
section = Section(dataset, figures, tables, snakemake.params.formats, figures.parents[1])
section.credit = snakemake.params.credit
write_outputs(snakemake.output, render_dataset(section, results, record, layout, answers))
