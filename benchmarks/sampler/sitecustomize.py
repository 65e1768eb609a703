"""A sampling profiler, loaded into every benchmarked process, that splits CPU time by activity."""

import atexit
import json
import os
import re
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from types import FrameType

# The first activity with a file on the stack gets the time.
ACTIVITIES = {
    "imports": "importlib._bootstrap",
    "compiling": "numba/core/",
    "plotting": "graphmill/report/|matplotlib/",
    "reading": "graphmill/io/(?!table_writer)",
    "storing": "graphmill/(data/storage|data/embedding|io/table_writer)",
}
cpu_seconds: Counter[str] = Counter()


def record_sample(_: int, frame: FrameType | None) -> None:
    """Attribute the CPU time since the previous sample to the activity on the stack of `frame`."""
    files = ""
    while frame:
        files, frame = files + frame.f_code.co_filename, frame.f_back
    is_scheduler = sys.argv[0] == "snakemake" or sys.orig_argv[1:3] == ["-m", "graphmill"]
    default_activity = "scheduling" if is_scheduler else "method"
    activity = next(
        (a for a, file in ACTIVITIES.items() if re.search(file, files)), default_activity
    )
    cpu_seconds[activity] += time.process_time() - cpu_seconds.total()


@atexit.register
def write_samples() -> None:
    signal.setitimer(signal.ITIMER_PROF, 0)
    peak_kb = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    with Path(os.environ["SAMPLES"]).open("a") as file:
        print(json.dumps({"peak": int(peak_kb) / 1000, "cpu_seconds": cpu_seconds}), file=file)


def start_sampling() -> None:
    """Reset the counters and start the timer. A forked child has no timer, and zero CPU time."""
    cpu_seconds.clear()
    signal.setitimer(signal.ITIMER_PROF, 0.02, 0.02)


signal.signal(signal.SIGPROF, record_sample)
os.register_at_fork(after_in_child=start_sampling)
start_sampling()
