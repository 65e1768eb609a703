"""Real runs that are killed, run out of room, or are given next to nothing."""

import hashlib
import os
import re
import resource
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import assert_success, run_graphmill
from studies import copy_product, write_study

from graphmill.core.cache import get_cache_directory

pytestmark = pytest.mark.slow

RUN = [sys.executable, "-m", "graphmill", "run", "--cores", "1"]
CLIQUE = "".join(f"{a} {b}\n" for a in range(12) for b in range(a)).encode()


def kill_run(directory, signal_number, is_ready, **environment):
    process = subprocess.Popen(
        RUN,
        cwd=directory,
        env=os.environ | environment,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        # A shell tells its background jobs to ignore SIGINT, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not is_ready():
        assert process.poll() is None
        time.sleep(0.005)
    os.killpg(process.pid, signal_number)
    process.wait()
    assert not (directory / "results/report.html").exists()


def configure(directory, **config):
    directory.mkdir(exist_ok=True)
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    return directory


def read_metrics(directory):
    return pd.read_csv(directory / "results/metrics.tsv", sep="\t")


def test_resumed_run_matches_uninterrupted_run(run, study, product, tmp_path):
    directory = write_study(tmp_path)
    moments = [
        ("logs/fit_model/nations/transe-modern/seed1.log", signal.SIGKILL),
        ("logs/classify_nodes/mine/parw-tuned/seed1.log", signal.SIGINT),
        ("logs/build_report.log", signal.SIGKILL),
    ]
    for log, signal_number in moments:
        kill_run(
            directory,
            signal_number,
            (directory / "results" / log).exists,
            PYTHONPATH=str(product / "src"),
        )
    assert_success(run(directory, "--cores", 1))
    patterns = ("metrics.tsv", "model.npz", "vectors.npz", "predictions.tsv")
    files = [file for pattern in patterns for file in (study / "results").rglob(pattern)]
    assert len(files) > 20
    for file in files:
        assert file.read_bytes() == (directory / file.relative_to(study)).read_bytes(), file


def test_a_run_killed_in_a_download_fetches_the_whole_file_next_time(tmp_path):
    half_sent, may_finish = threading.Event(), threading.Event()

    class Stalling(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(CLIQUE)))
            self.end_headers()
            self.wfile.write(CLIQUE[:100])
            if may_finish.is_set():
                self.wfile.write(CLIQUE[100:])
            else:
                half_sent.set()
                may_finish.wait()

    source = copy_product(tmp_path / "product") / "src"
    directory = configure(tmp_path / "study", study=[{"task": "degrees", "datasets": ["toy"]}])
    with ThreadingHTTPServer(("127.0.0.1", 0), Stalling) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/toy"
        entries = {
            "sources.tsv": f"toy\tedges.txt\t{hashlib.sha256(CLIQUE).hexdigest()}\t{address}\t\t\n",
            "downloads.yaml": "toy: {edges: edges.txt, credit: nobody}\n",
        }
        for name, entry in entries.items():
            with (source / "graphmill/datasets" / name).open("a") as file:
                file.write(entry)
        environment = {
            "PYTHONPATH": str(source),
            "GRAPHMILL_CACHE": str(tmp_path / "cache"),
            "GRAPHMILL_MIRROR": "",
            "NO_PROXY": "127.0.0.1",
        }
        for signal_number in (signal.SIGINT, signal.SIGKILL):
            half_sent.clear()
            kill_run(directory, signal_number, half_sent.is_set, **environment)
            assert not list(tmp_path.glob("cache/downloads/toy/*"))
        may_finish.set()
        assert_success(run_graphmill("run", "--cores", 1, cwd=directory, **environment))
        server.shutdown()
    assert read_metrics(directory).set_index("metric").value["triangles"] == 12 * 11 * 10 / 6


@pytest.mark.usefixtures("graph_tool")
def test_a_run_killed_while_installing_graph_tool_finishes_next_time(write, tmp_path):
    config = {
        "study": [{"task": "blocks", "datasets": ["mine"], "variants": ["quick"]}],
        "datasets": {"mine": {"edges": str(write(CLIQUE))}},
        "variants": {"quick": {"method": "sbm", "sweeps": 1, "restarts": 1}},
    }
    broken, unbroken = (configure(tmp_path / name, **config) for name in ("broken", "unbroken"))
    cache = tmp_path / "cache"
    cache.mkdir()
    for shared in ("conda", "kernels"):
        get_cache_directory(shared).mkdir(parents=True, exist_ok=True)
        (cache / shared).symlink_to(get_cache_directory(shared))
    for signal_number in (signal.SIGINT, signal.SIGKILL):
        started = time.time()
        try:
            kill_run(
                broken,
                signal_number,
                lambda since=started: any(
                    directory.stat().st_mtime > since
                    for directory in cache.glob("environments/*/lib")
                ),
                GRAPHMILL_CACHE=str(cache),
            )
        except AssertionError:
            if "Could not install" in (broken / "results/logs/provide_graph_tool.log").read_text():
                pytest.skip("needs conda-forge, to install graph-tool again")
            raise
    assert not list(cache.glob("environments/*/graphmill-complete"))
    assert_success(run_graphmill("run", "--cores", 1, cwd=broken, GRAPHMILL_CACHE=str(cache)))
    assert_success(run_graphmill("run", "--cores", 1, cwd=unbroken))
    assert read_metrics(broken).equals(read_metrics(unbroken))


def test_failed_write_names_file_and_leaves_no_output(write, tmp_path):
    edges = write("".join(f"{node} {node + 1}\n" for node in range(100_000)))
    study = [{"task": "degrees", "datasets": ["mine"]}]
    directory = configure(tmp_path / "study", study=study, datasets={"mine": {"edges": str(edges)}})
    done = subprocess.run(
        RUN,
        cwd=directory,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)),
    )
    assert done.returncode == 1
    assert "File too large: 'results/prepared/mine/data.npz'" in done.stderr
    assert not list(directory.glob("results/prepared/mine/*"))
    assert_success(run_graphmill("run", "--cores", 2, cwd=directory))
    assert read_metrics(directory).set_index("metric").value["edges"] == 100_000


def test_degenerate_inputs_get_a_report(write, tmp_path):
    labels = str(write("node,label\na,x\nb,x\nc,y\nd,y\n", "labels.csv"))
    texts = {
        "edgeless": ",a,b,c,d\na,0,0,0,0\nb,0,0,0,0\nc,0,0,0,0\nd,0,0,0,0\n",
        "weightless": "source,target,weight\na,b,0\nc,d,0\n",
        "extreme": "source,target,weight\na,b,1e-320\nb,c,1e6\nc,d,1\n",
    }
    datasets = {n: {"edges": str(write(text, n)), "labels": labels} for n, text in texts.items()}
    study = [
        {"task": "degrees", "datasets": [*texts, "one-node"]},
        {"task": "classification", "datasets": [*texts], "variants": ["auto", "deepwalk"]},
        {"task": "completion", "datasets": ["one-fact"], "variants": ["rescal"]},
    ]
    datasets["one-node"] = {"edges": str(write("a a\n", "one-node"))}
    datasets["one-fact"] = {"triples": str(write("a likes b\n", "one-fact"))}
    directory = configure(tmp_path / "study", study=study, datasets=datasets)
    assert_success(run_graphmill("run", "--cores", 2, cwd=directory))
    metrics = read_metrics(directory)
    assert np.isfinite(metrics.value).all()
    assert set(metrics[metrics.metric == "accuracy"].dataset) == set(texts)
    for table in (directory / "results").rglob("*.tsv"):
        assert not {"nan", "inf"} & set(table.read_text("utf-8").split()), table


LEAVES_A_FILE_OPEN = """
import numpy as np

TRACE = open("trace.txt", "a")

class Tracing:
    def __init__(self, graph): ...

    def fit(self, nodes, labels):
        self.classes_ = np.unique(labels)
        TRACE.write("fit ")

    def predict_proba(self, nodes):
        return np.full((len(nodes), 2), 0.5)
"""


def test_file_left_open_by_custom_method_is_flushed(tmp_path):
    (tmp_path / "mine.py").write_text(LEAVES_A_FILE_OPEN)
    task = {"task": "classification", "datasets": ["karate"], "fractions": [0.5], "repeats": 2}
    variants = {"mine": {"method": "mine:Tracing"}}
    configure(tmp_path, study=[task | {"variants": ["mine"]}], variants=variants)
    assert_success(run_graphmill("run", "--cores", 1, cwd=tmp_path))
    assert (tmp_path / "trace.txt").read_text() == "fit fit fit "
    assert "Nothing to be done" in assert_success(run_graphmill("run", "--dry-run", cwd=tmp_path))


def test_timed_edges_get_forecast(write, tmp_path):
    random = np.random.default_rng(0)
    senders = random.integers(200, size=2500)
    receivers = senders // 20 * 20 + random.integers(20, size=2500)
    rows = (
        f"u{a},u{b},{1 + i // 100}/1/2020"
        for i, (a, b) in enumerate(zip(senders, receivers, strict=True))
    )
    log = {"edges": str(write("\n".join(["from,to,date", *rows]), "log.csv"))}
    task = {"task": "links", "datasets": ["log"], "variants": ["links-forecast"], "latest": True}
    configure(tmp_path, study=[task], datasets={"log": log})
    output = assert_success(run_graphmill("run", "--cores", 1, cwd=tmp_path))
    assert "The likeliest new link is (u" in output
    assert re.search(r"Repeats of an existing pair, \d\d% of the latest edges, are not", output)
