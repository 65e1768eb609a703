"""A Snakemake logger plugin that sends a run's progress to the `graphmill` command.

Snakemake imports every installed plugin at each start, so this module imports nothing else.
"""

import json
import logging
import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Optional

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

EVENT_FIELDS = {
    LogEvent.WORKFLOW_STARTED: [],
    LogEvent.RUN_INFO: ["stats"],
    LogEvent.JOB_STARTED: [],
    LogEvent.JOB_INFO: ["jobid", "rule_name", "wildcards", "output"],
    LogEvent.JOB_FINISHED: ["job_id"],
    LogEvent.JOB_ERROR: ["jobid", "rule_name", "log", "rule_msg"],
    LogEvent.PROGRESS: ["done", "total"],
    LogEvent.ERROR: ["message"],
}


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    # Snakemake's plugin registry parses only this form of an optional type.
    descriptor: Optional[int] = field(  # noqa: UP045
        default=None,
        metadata={"help": "File descriptor that receives one line of JSON for each event."},
    )


class LogHandler(LogHandlerBase):
    writes_to_stream = writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = True

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        if (event := fields.get("event")) in EVENT_FIELDS:
            selected = {name: fields.get(name) for name in ["event", *EVENT_FIELDS[event]]}
            line = json.dumps(selected, default=str) + "\n"
            with suppress(BrokenPipeError):  # the parent was killed, and its watchdog takes over
                os.write(self.settings.descriptor, line.encode())
