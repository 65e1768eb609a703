from typing import TYPE_CHECKING

from graphmill.io.table_writer import write_json
from graphmill.methods.block_model.environment import check_interpreter, locate_interpreter
from graphmill.pipeline.job_log import configure_logging

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

configure_logging(snakemake.log[0])
version = check_interpreter(locate_interpreter(snakemake.params.graph_tool_python))
write_json(snakemake.output[0], {"graph-tool": version})
