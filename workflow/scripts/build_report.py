from pathlib import Path
from typing import TYPE_CHECKING

from graphmill.io.outputs import write_outputs
from graphmill.io.table_writer import read_json, read_rows
from graphmill.pipeline.assembly.study import StudyResults, build_report
from graphmill.pipeline.assembly.timings import read_timing
from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
inputs, params = snakemake.input, snakemake.params
fits = zip(params.fitted_runs, map(read_json, inputs.parameters), strict=True)
results = StudyResults(
    study=params.study,
    sections=[read_json(path) for path in inputs.sections],
    parse_records=[read_json(path) for path in inputs.readings],
    method_comparisons=[row for path in inputs.standings for row in read_rows(path)],
    fits=[run | parameters for run, parameters in fits],
    timings=list(map(read_timing, params.jobs, inputs.benchmarks, strict=True)),
    published=params.published,
    paper_comparisons=dict(zip(params.published, map(read_rows, inputs.comparisons), strict=True)),
)
tables = [Path(path) for path in snakemake.output.tables]
write_outputs(snakemake.output, build_report(results, params.answer_files, tables))
