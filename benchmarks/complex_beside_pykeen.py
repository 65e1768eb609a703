"""Compare the time that ComplEx needs to reach a validation MRR in graphmill and in PyKEEN.

Both use the same thread count and dimension, and graphmill ranks for both. Imports, compilation and
validation are not timed. The faster of two PyKEEN training modes counts. Run it on an idle machine.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import THREADS, load_dataset, measure_time

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import Triples, add_inverse_triples
from graphmill.evaluation.ranking import Ranker, build_validation_ranker
from graphmill.methods.knowledge_graph.complex import ComplEx

BENCHMARK_DIRECTORY = Path(__file__).parent
DIM = 256
TARGET_RATIO = 20
# PyKEEN is stopped after this many times our time.
MAX_RATIO = 25
# About 90% of the MRR at the default parameters. Test triples are not filtered out.
TARGET_MRR = {"wn18rr": 0.41, "fb15k-237": 0.28, "codex-s": 0.36}


def compute_validation_mrr(ranker: Ranker, entities: np.ndarray, relations: np.ndarray) -> float:
    def score_tails(heads: np.ndarray, relation_ids: np.ndarray) -> np.ndarray:
        return ComplEx.form.compute_queries(entities[heads], relations[relation_ids]) @ entities.T

    with WorkerPool(THREADS) as workers:
        return float(np.mean(1 / ranker.rank(score_tails, workers).filtered))


def measure_graphmill(data: Triples, ranker: Ranker, target_mrr: float, threads: int) -> float:
    """Return the time of the shortest default fit that reaches `target_mrr`."""
    ComplEx(epochs=1).fit([[0, 0, 1]])
    for epochs in (1, 2, 3, 4, 6, 8, 12, 16, 24):
        model = ComplEx(dim=DIM, epochs=epochs, n_jobs=threads)
        seconds, _ = measure_time(partial(model.fit, data.train))
        relations = np.concatenate([model.relation_embedding_, model.reverse_embedding_])
        mrr = compute_validation_mrr(ranker, model.entity_embedding_, relations)
        print(f"graphmill, {epochs} epochs: {seconds:.1f} s, MRR {mrr:.3f}", flush=True)
        if mrr >= target_mrr:
            return seconds
    raise SystemExit(f"graphmill does not reach {target_mrr}.")


def measure_pykeen(
    training_mode: str, data: Triples, ranker: Ranker, timeout: float, options: argparse.Namespace
) -> float:
    """Return the time of PyKEEN's last snapshot below the target MRR, which favors PyKEEN."""
    with tempfile.TemporaryDirectory() as directory:
        np.savez(
            Path(directory, "request"),
            examples=add_inverse_triples(np.asarray(data.train), len(data.relations)),
            entities=len(data.entities),
            relations=2 * len(data.relations),
            dim=DIM,
            threads=options.threads,
            seconds=timeout,
        )
        subprocess.run(
            [
                options.python,
                BENCHMARK_DIRECTORY / "complex_in_pykeen.py",
                training_mode,
                directory,
            ],
            check=True,
        )
        last_seconds = 0.0
        for path in sorted(Path(directory).glob("[0-9]*.npz")):
            snapshot = np.load(path)
            vectors = (snapshot[name].view(np.float32) for name in ("entities", "relations"))
            mrr = compute_validation_mrr(ranker, *vectors)
            print(
                f"PyKEEN, {training_mode}: {snapshot['seconds']:.1f} s, MRR {mrr:.3f}", flush=True
            )
            if mrr >= TARGET_MRR[options.dataset]:
                break
            last_seconds = float(snapshot["seconds"])
    return last_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=TARGET_MRR)
    parser.add_argument("--threads", type=int, default=THREADS)
    parser.add_argument(
        "--python", default=BENCHMARK_DIRECTORY.parent / ".venv-peers" / "bin" / "python"
    )
    options = parser.parse_args()
    data, target_mrr = load_dataset(options.dataset), TARGET_MRR[options.dataset]
    ranker = build_validation_ranker(data)
    our_seconds = measure_graphmill(data, ranker, target_mrr, options.threads)
    peer_seconds = min(
        measure_pykeen(training_mode, data, ranker, MAX_RATIO * our_seconds, options)
        for training_mode in ("all entities", "sampled negatives")
    )
    status = "met" if peer_seconds / our_seconds >= TARGET_RATIO else "MISSED"
    print(
        f"| ComplEx to validation MRR {target_mrr}, {options.dataset} | {our_seconds:.3g} s "
        f"| PyKEEN over {peer_seconds:.3g} s | over {peer_seconds / our_seconds:.1f}× "
        f"| {TARGET_RATIO}× {status} |"
    )


if __name__ == "__main__":
    main()
