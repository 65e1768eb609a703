"""Time each feature through each interface: python everything.py [PART ...] [--only PATTERN]

Every row is a new process, so it includes start-up. The percentages are of its CPU time,
and `growth` compares time and memory with those of the same work on a tenth of the input.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import yaml
from common import sample_planted_edges
from pyarrow import csv

SAMPLER = Path(__file__).absolute().with_name("sampler")
ACTIVITIES = ("imports", "compiling", "reading", "storing", "plotting", "scheduling")
EDGE_COUNTS = (1000, 100_000, 1_000_000)

# The case's name, a description of its input, and the arguments to Python.
Case = tuple[str, str, list[str]]

LOAD_GRAPH_CODE = (
    "g = gm.read_graph('edges.tsv', 'labels.tsv'); x = g.labels.nodes; y = g.labels.of(x); "
)
FIT_CODE = "(g.adjacency(){}).fit(x, y)"
RANK_CODE = ".fit(t := gm.read_triples('triples.tsv')).rank_triples(t.train[:1000])"
GRAPH_PROGRAMS = {
    "read_graph": "",
    "describe": "gm.describe(g)",
    **{
        name: f"gm.{name}" + FIT_CODE.format("")
        for name in ("HMN", "LGC", "PARW", "MAD", "OMNIProp")
    },
    "CAMLP, H estimated": "gm.CAMLP" + FIT_CODE.format(", H='estimate'"),
    "AutoPropagation": "gm.AutoPropagation" + FIT_CODE.format(""),
    "HarmonicRegressor": "gm.HarmonicRegressor" + FIT_CODE.format(""),
    "NodePredictor": "gm.NodePredictor(g).fit(x, y)",
    "DeepWalk, 4 walks": "gm.DeepWalk(walks_per_node=4).fit(g)",
    "SpectralEmbedding": "gm.SpectralEmbedding().fit(g)",
    "LinkPredictor": "gm.LinkPredictor().fit(g).missing(1000)",
    "BlockModel": "gm.BlockModel().fit(g)",
}
TRIPLES_PROGRAMS = {
    "TransE, margin, 20 epochs": "gm.TransE(epochs=20)" + RANK_CODE,
    "TransE, softmax, 1 epoch": "gm.TransE(loss='softmax', epochs=1)" + RANK_CODE,
    "ComplEx, 1 epoch": "gm.ComplEx(epochs=1)" + RANK_CODE,
    "RESCAL, 3 rounds": "gm.RESCAL(max_iter=3)" + RANK_CODE,
}
PROGRAMS = {
    name: LOAD_GRAPH_CODE + code for name, code in GRAPH_PROGRAMS.items()
} | TRIPLES_PROGRAMS


def write_inputs(endpoints: np.ndarray, classes: np.ndarray, relation_count: int = 100) -> None:
    """Write a graph with 10% of its nodes labeled, and the same edges as triples."""
    seeds = np.arange(0, len(classes), 10)
    relation_ids = (classes[endpoints[0]] + np.arange(endpoints.shape[1])) % relation_count
    tables = {
        "edges": {"source": endpoints[0], "target": endpoints[1]},
        "labels": {"node": seeds, "label": classes[seeds]},
        "triples": {"head": endpoints[0], "relation": relation_ids, "tail": endpoints[1]},
    }
    for name, columns in tables.items():
        csv.write_csv(pa.table(columns), f"{name}.tsv", csv.WriteOptions(delimiter="\t"))


def generate_inputs(*edge_counts: int) -> Iterator[str]:
    """Write the inputs for each of `edge_counts` in turn, and yield their description."""
    for edge_count in edge_counts:
        write_inputs(*sample_planted_edges(edge_count // 10, edge_count, 5))
        yield f"{edge_count:,} edges"


def make_python_case(name: str, input_name: str) -> Case:
    return name, input_name, ["-c", f"import graphmill as gm; {PROGRAMS[name]}"]


def make_cli_case(line: str, name: str, input_name: str) -> Case:
    shutil.rmtree("study", ignore_errors=True)
    return f"graphmill {name}", input_name, ["-m", "graphmill", *line.split()]


def generate_python_cases() -> Iterator[Case]:
    for size in generate_inputs(*EDGE_COUNTS):
        yield from (make_python_case(name, size) for name in PROGRAMS)


def generate_shape_cases() -> Iterator[Case]:
    nodes = np.arange(200 * 200)
    grid, classes = nodes.reshape(200, 200), nodes * 5 // len(nodes)
    across, down = ([side[:-1].ravel(), side[1:].ravel()] for side in (grid, grid.T))
    inputs = {
        "path": (np.array([nodes[:-1], nodes[1:]]), classes),
        "star": (np.array([0 * nodes[1:], nodes[1:]]), classes),
        "grid": (np.concatenate([across, down], axis=1), classes),
        "many components": (np.array([nodes, nodes // 4 * 4 + (nodes + 1) % 4]), classes),
        "1,000 classes": sample_planted_edges(len(nodes), 10 * len(nodes), 1000),
    }
    for shape, arrays in inputs.items():
        write_inputs(*arrays)
        yield from (make_python_case(name, shape) for name in PROGRAMS)
        yield make_cli_case("propagate hmn -g edges.tsv -l labels.tsv", "propagate hmn", shape)
    write_inputs(*sample_planted_edges(len(nodes), 10 * len(nodes), 5), relation_count=10_000)
    yield from (make_python_case(name, "10,000 relations") for name in TRIPLES_PROGRAMS)


def generate_cli_cases() -> Iterator[Case]:
    for size in generate_inputs(*EDGE_COUNTS):
        save = "gm.TransE(epochs=1).fit(gm.read_triples('triples.tsv')).save('model.npz')"
        subprocess.run([sys.executable, "-c", f"import graphmill as gm; {save}"], check=True)
        head = Path("triples.tsv").read_text().split()[3]
        yield make_cli_case("inspect edges.tsv", "inspect", size)
        yield make_cli_case("propagate hmn -g edges.tsv -l labels.tsv", "propagate hmn", size)
        yield make_cli_case(f"predict model.npz {head} 0", "predict", size)


def generate_workflow_cases() -> Iterator[Case]:
    yield make_cli_case("run --cores 4 --directory study", "run", "the default study")
    for size in generate_inputs(*EDGE_COUNTS):
        yield make_cli_case("analyze edges.tsv --labels labels.tsv --out study", "analyze", size)
        yield make_cli_case("analyze triples.tsv --triples --out study", "analyze --triples", size)


def generate_huge_cases() -> Iterator[Case]:
    files = {name: str(Path(f"{name}.tsv").absolute()) for name in ("edges", "labels")}
    hmn = {"task": "classification", "variants": ["hmn"], "fractions": [0.8], "repeats": 1}
    study = [task | {"datasets": ["g"]} for task in ({"task": "degrees"}, hmn)]
    Path("huge.yaml").write_text(yaml.safe_dump({"study": study, "datasets": {"g": files}}))
    for size in generate_inputs(5_000_000, 50_000_000):
        line = "run --configfile huge.yaml --cores 2 --directory study"
        yield make_cli_case(line, "run: degrees and HMN", size)
    for size in generate_inputs(1_000_000, 10_000_000):
        yield from (
            make_python_case(name, size) for name in ("DeepWalk, 4 walks", *TRIPLES_PROGRAMS)
        )


def measure_process(
    arguments: list[str], **environment: str
) -> tuple[float, float, dict[str, float]]:
    """Return the wall seconds, the largest process's peak MB, and the CPU fraction by activity."""
    samples = Path("samples").absolute()
    samples.write_text("")
    environment |= {"PYTHONPATH": str(SAMPLER), "SAMPLES": str(samples)}
    start, cpu_before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | environment,
        text=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(process.stderr)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before
    processes = [json.loads(line) for line in samples.read_text().splitlines()]
    cpu_seconds = sum((Counter(process["cpu_seconds"]) for process in processes), Counter())
    return seconds, max(p["peak"] for p in processes), {a: cpu_seconds[a] / cpu for a in ACTIVITIES}


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def run_cases(cases: Iterator[Case], pattern: str) -> None:
    """Measure and print each case whose name and input match the regex `pattern`."""
    costs: dict[tuple[str, int], tuple[float, float]] = {}
    for case_name, input_name, arguments in cases:
        if not re.search(pattern, f"{case_name}, {input_name}"):
            continue
        edge_count = (
            int(input_name.split()[0].replace(",", "")) if input_name.endswith("edges") else 0
        )
        attempts: dict[str, dict[str, str]] = {case_name: {}}
        if edge_count == EDGE_COUNTS[0] and arguments[0] == "-c":
            measure_process(arguments)  # fills the user's cache
            attempts[f"{case_name}, first use"] = {"GRAPHMILL_CACHE": tempfile.mkdtemp(dir=".")}
        for row_name, environment in attempts.items():
            seconds, peak, fractions = measure_process(arguments, **environment)
            smaller_cost = edge_count and costs.get((row_name, edge_count // 10))
            growth = (
                f"{seconds / smaller_cost[0]:.1f}×, {peak / smaller_cost[1]:.1f}×"
                if smaller_cost
                else ""
            )
            costs[row_name, edge_count] = seconds, peak
            percents = (
                f"{fraction:.0%}" if fraction >= 0.005 else "" for fraction in fractions.values()
            )
            print_row(row_name, input_name, f"{seconds:.1f}", f"{peak:,.0f}", growth, *percents)


if __name__ == "__main__":
    parts = {
        "python": generate_python_cases,
        "shapes": generate_shape_cases,
        "cli": generate_cli_cases,
        "workflow": generate_workflow_cases,
        "huge": generate_huge_cases,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--only", default="", help="a pattern for the rows to run")
    options = parser.parse_args()
    print_row("what", "input", "seconds", "peak MB", "growth", *ACTIVITIES)
    print_row("---", "---", *["---:"] * (3 + len(ACTIVITIES)))
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for part in options.parts or parts:
            run_cases(parts[part](), options.only)
