"""Time `TriplePredictor`: beside ComplEx, beside AnyBURL, and on a graph with a large hub.

Each fit uses two threads, after its kernels are compiled. Run it on an idle machine.
"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import THREADS, load_dataset, measure_time

from graphmill import ComplEx, TriplePredictor, Triples
from graphmill.core.threads import WorkerPool
from graphmill.evaluation.ranking import Ranker
from graphmill.methods.knowledge_graph.lookup import to_name_columns

MAX_FIT_RATIO, MIN_ANYBURL_RATIO, MAX_HUB_GIGABYTES = 2, 5, 6
# Paths of up to five steps, as ours have on WN18RR.
ANYBURL_SETTINGS = {"MAX_LENGTH_CYCLIC": 5, "WORKER_THREADS": THREADS, "TOP_K_OUTPUT": 100}


def make_hub_graph(triple_count: int, hub_size: int) -> Triples:
    """Return triples of 100 relations between entities of skewed degrees, and one hub."""
    rng, entity_count = np.random.default_rng(0), triple_count // 5
    heads = rng.integers(entity_count, size=triple_count)
    tails = (entity_count * rng.random(triple_count) ** 2).astype(int)
    relations = rng.integers(1, 100, size=triple_count)
    heads[:hub_size], relations[:hub_size], tails[:hub_size] = np.arange(1, hub_size + 1), 0, 0
    ids = np.column_stack([heads, relations, tails])
    # A fifth of the triples are inverses of others, so that there are rules to find.
    ids[-triple_count // 5 :] = ids[hub_size : hub_size + triple_count // 5, ::-1]
    return Triples.from_data(ids)


def get_peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def compile_kernels() -> None:
    TriplePredictor().fit(make_hub_graph(8000, 800).ids % 90)


def compare_with_complex(name: str) -> None:
    data = load_dataset(name).drop_test()
    for title, triples in (("with validation triples", data), ("holding out", data.train)):
        seconds, complex_seconds = (
            measure_time(lambda: method(n_jobs=THREADS).fit(triples))[0]  # noqa: B023
            for method in (TriplePredictor, ComplEx)
        )
        print(
            f"{name}, {title}: {seconds:.1f} s, ComplEx {complex_seconds:.1f} s, ratio "
            f"{seconds / complex_seconds:.2f} (at most {MAX_FIT_RATIO}), "
            f"{get_peak_gigabytes():.1f} GB"
        )


def run_anyburl(jar: Path, data: Triples, seconds: int, directory: Path) -> list[str]:
    """Learn rules for `seconds`, and return the lines of the answers to the test triples."""
    settings: dict[str, object] = ANYBURL_SETTINGS | {"SNAPSHOTS_AT": seconds}
    for key, ids in (("TRAINING", data.train), ("VALID", data.valid), ("TEST", data.test)):
        rows = zip(*to_name_columns(data, ids).values(), strict=True)
        (directory / key).write_text("".join("\t".join(row) + "\n" for row in rows))
        settings[f"PATH_{key}"] = key
    for step, paths in (
        ("Learn", {"PATH_OUTPUT": "rules"}),
        ("Apply", {"PATH_RULES": f"rules-{seconds}", "PATH_OUTPUT": "answers"}),
    ):
        lines = [f"{key} = {value}\n" for key, value in (settings | paths).items()]
        (directory / "config").write_text("".join(lines))
        command = ["java", "-Xmx8G", "-cp", jar.resolve(), f"de.unima.ki.anyburl.{step}", "config"]
        # It exits with 1 after a success too.
        subprocess.run(command, cwd=directory, check=False, stdout=subprocess.DEVNULL)
    return (directory / "answers").read_text().splitlines()


def compute_anyburl_mrr(data: Triples, lines: list[str]) -> float:
    """Return the filtered MRR of AnyBURL's output: a triple, its heads and its tails, repeated."""
    answers, relation_count = {}, len(data.relations)
    for triple, heads, tails in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        head, relation, tail = data.resolve_ids([triple.split()])[0]
        for query, line in (((head, relation), tails), ((tail, relation + relation_count), heads)):
            _, *cells = line.split()
            answers.setdefault(query, {}).update(
                zip(cells[::2], map(float, cells[1::2]), strict=True)
            )

    def score_tails(heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(heads), len(data.entities)))
        for row, query in zip(scores, zip(heads, relations, strict=True), strict=True):
            row[data.entities.get_ids(answers[query])] = list(answers[query].values())
        return scores

    with WorkerPool(THREADS) as workers:
        return float(np.mean(1 / Ranker(data, data.test).rank(score_tails, workers).filtered))


def compare_with_anyburl(jar: Path) -> None:
    """Give AnyBURL `MIN_ANYBURL_RATIO` times the time of our fit. Neither's ranking is timed."""
    data = load_dataset("wn18rr")
    seconds, model = measure_time(lambda: TriplePredictor(embedding=None, n_jobs=THREADS).fit(data))
    peer_seconds = int(np.ceil(MIN_ANYBURL_RATIO * seconds))
    with tempfile.TemporaryDirectory() as directory:
        peer_mrr = compute_anyburl_mrr(data, run_anyburl(jar, data, peer_seconds, Path(directory)))
    print(f"rules alone: {seconds:.1f} s, MRR {np.mean(1 / model.rank_triples().filtered):.3f}")
    print(f"AnyBURL: {peer_seconds} s, MRR {peer_mrr:.3f}")


def measure_hub_graph() -> None:
    triples = make_hub_graph(1_000_000, 100_000)
    seconds, model = measure_time(lambda: TriplePredictor(n_jobs=THREADS).fit(triples))
    search_seconds, _ = measure_time(lambda: model.predict_heads("0", "0"))
    print(
        f"a million triples: {seconds:.0f} s, {get_peak_gigabytes():.1f} GB (at most "
        f"{MAX_HUB_GIGABYTES}); the hub's first query: {search_seconds:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", help="data sets on which to compare with ComplEx")
    parser.add_argument("--anyburl", type=Path, metavar="JAR", help="AnyBURL-23-1.jar")
    parser.add_argument("--hub", action="store_true", help="fit a million triples")
    arguments = parser.parse_args()
    compile_kernels()
    for name in arguments.datasets:
        compare_with_complex(name)
    if arguments.anyburl:
        compare_with_anyburl(arguments.anyburl)
    if arguments.hub:
        measure_hub_graph()


if __name__ == "__main__":
    main()
