from os import environ
from pathlib import Path
from typing import TYPE_CHECKING

from graphmill.datasets.download import DownloadSource, copy_files, fetch_files
from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
# The mirror's URL may hold a password, so it is not among the `params`, which Snakemake stores.
mirror = environ.get("GRAPHMILL_MIRROR") or snakemake.config.get("mirror")
files = fetch_files([DownloadSource(**source) for source in snakemake.params.sources], mirror)
copy_files(Path(snakemake.output[0]), files)
