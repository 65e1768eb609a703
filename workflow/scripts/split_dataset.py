from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
protocol = snakemake.params.protocol
if snakemake.input.splits:
    protocol["splits"] = snakemake.input.splits[0]
write_split, stored = resolve_name(snakemake.params.split), Path(snakemake.output.stored)
seed = int(snakemake.wildcards.seed)
# The splits by name go into the directory that has the stored file's stem.
write_split(Path(snakemake.input.data), stored, stored.with_suffix(""), seed, **protocol)
