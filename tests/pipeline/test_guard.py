import json
import logging
import os
from pathlib import Path

import pytest
from snakemake_interface_logger_plugins.common import LogEvent

from graphmill import InputError
from graphmill.core.checksums import compute_checksum, hash_path
from graphmill.pipeline import manifest
from graphmill.pipeline.guard import JobFiles, OutputGuard, validate_jobs

METRICS, TABLES = Path("results/metrics.tsv"), Path("results/tables")
JOB = JobFiles([METRICS, TABLES], [Path("results/step.log")])


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_file(path, text="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def send_event(guard, event, **fields):
    guard.handle(logging.makeLogRecord({"event": event, **fields}))


def run_job(is_killed=False):
    guard = OutputGuard({1: JOB})
    send_event(guard, LogEvent.JOB_STARTED, jobs=[1])
    for path in (METRICS, TABLES / "inner/a.tex", *JOB.logs):
        write_file(path, "generated")
    if not is_killed:
        send_event(guard, LogEvent.JOB_FINISHED, job_id=1)


def list_refused_files():
    try:
        validate_jobs([JOB])
    except InputError as error:
        return {os.path.relpath(line.strip()) for line in str(error).splitlines()[1:-1]}
    return set()


def test_unrecorded_outputs_and_logs_are_refused():
    expected = {"results/metrics.tsv", "results/tables/.hidden", "results/step.log"}
    for path in (*expected, "results/tables/.DS_Store", "results/elsewhere.txt"):
        write_file(path)
    assert list_refused_files() == expected


def test_log_of_earlier_run_is_replaceable_when_its_rule_has_new_outputs():
    run_job()
    job = JobFiles([Path("results/renamed.tsv")], JOB.logs)
    send_event(OutputGuard({1: job}), LogEvent.JOB_STARTED, jobs=[1])
    assert Path("results/renamed.tsv") in manifest.list_recorded_outputs()


def test_files_of_killed_job_are_replaceable():
    run_job(is_killed=True)
    assert list_refused_files() == set()


def test_edited_and_added_files_are_refused_but_not_touched_ones():
    run_job()
    os.utime(METRICS, (1, 1))
    write_file(TABLES / f".{'0' * 32}.partial.tex")
    assert list_refused_files() == set()
    write_file(TABLES / "inner/a.tex", "GENERATED")
    write_file(TABLES / "notes.txt")
    assert list_refused_files() == {"results/tables/inner/a.tex", "results/tables/notes.txt"}


def test_file_added_after_run_start_stops_the_job():
    guard = OutputGuard({1: JOB})
    write_file(METRICS)
    with pytest.raises(SystemExit):
        send_event(guard, LogEvent.JOB_INFO, jobid=1)
    assert list_refused_files() == {"results/metrics.tsv"}


def test_finish_records_jobs_without_finish_event():
    guard = OutputGuard({1: JOB})
    send_event(guard, LogEvent.JOB_STARTED, jobs=[1])
    write_file(METRICS, "generated")
    guard.finish()
    write_file(METRICS, "edited")
    assert list_refused_files() == {"results/metrics.tsv"}


def test_manifest_of_a_directory_covers_an_output_inside_it():
    table = Path("results/summary/links.tex")
    write_file(table, "generated")
    content = json.dumps({str(table): compute_checksum(table)})
    write_file(manifest.MANIFEST_DIRECTORY / f"{hash_path('results/summary')}.json", content)
    assert manifest.find_user_files(table) == []
    write_file(table, "edited")
    assert manifest.find_user_files(table) == [table]


def test_remove_stale_files_keeps_current_and_user_files():
    run_job()
    write_file("results/notes.txt")
    manifest.remove_stale_files(TABLES, {METRICS, TABLES})
    assert (TABLES / "inner/a.tex").exists()
    write_file(METRICS, "edited")
    for path in (TABLES, METRICS, Path("results/notes.txt")):
        manifest.remove_stale_files(path, set())
    assert not TABLES.exists()
    assert METRICS.read_text() == "edited"
    assert Path("results/notes.txt").exists()
