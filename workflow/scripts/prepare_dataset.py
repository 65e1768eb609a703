from pathlib import Path
from typing import TYPE_CHECKING

from graphmill.datasets.dataset import BUNDLED_DIRECTORY
from graphmill.datasets.loading import build_parse_record, read_dataset
from graphmill.io.table_writer import write_json
from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
download = snakemake.input.get("download")
directory = Path(download or BUNDLED_DIRECTORY)
paths = snakemake.input.get("files") or [
    directory / name for name in snakemake.params.files.values()
]
files = dict(zip(snakemake.params.files, map(str, paths), strict=True))
data = read_dataset(files, snakemake.params.options, verified=bool(download))
data.save(snakemake.output.data)
write_json(snakemake.output.record, build_parse_record(data, files))
