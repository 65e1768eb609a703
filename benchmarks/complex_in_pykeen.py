"""PyKEEN's side of complex_beside_pykeen.py. It runs in the peers' environment.

It trains until a timeout, and saves the embeddings at times that grow by a factor of 1.2.
"""

import logging
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from pykeen.models import ComplEx
from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

SNAPSHOT_COUNT = 16


class TrainingTimeoutError(Exception):
    pass


class SnapshotCallback(TrainingCallback):
    """Save the embeddings periodically. Timing starts at the first batch and excludes saving."""

    def __init__(self, directory: Path, timeout: float) -> None:
        super().__init__()
        self.directory, self.timeout = directory, timeout
        self.snapshot_count, self.start = 0, 0.0

    def pre_batch(self, **_: object) -> None:
        self.start = self.start or time.perf_counter()
        elapsed = time.perf_counter() - self.start
        if elapsed < self.timeout / 1.2 ** (SNAPSHOT_COUNT - 1 - self.snapshot_count):
            return
        entities = self.model.entity_representations[0]().detach().numpy()
        relations = self.model.relation_representations[0]().detach().numpy()
        np.savez(
            self.directory / f"{self.snapshot_count:02}",
            seconds=elapsed,
            entities=entities,
            relations=relations,
        )
        self.snapshot_count += 1
        if self.snapshot_count == SNAPSHOT_COUNT:
            raise TrainingTimeoutError
        self.start = time.perf_counter() - elapsed


def train_complex(training_mode: str, directory: Path) -> None:
    """Train with reciprocal relations, a softmax loss and Adagrad, as graphmill does."""
    request = np.load(directory / "request.npz")
    torch.set_num_threads(int(request["threads"]))
    triples = CoreTriplesFactory.create(
        torch.as_tensor(request["examples"], dtype=torch.long),
        num_entities=int(request["entities"]),
        num_relations=int(request["relations"]),
    )
    model = ComplEx(
        triples_factory=triples,
        embedding_dim=int(request["dim"]) // 2,
        entity_initializer=lambda table: torch.nn.init.normal_(table, std=0.1),
        relation_initializer=lambda table: torch.nn.init.normal_(table, std=0.1),
        regularizer=None,  # PyKEEN has no N3 over a batch's triples
        loss="crossentropy",
        random_seed=0,
    )
    loop_arguments = {
        "model": model,
        "triples_factory": triples,
        "optimizer": torch.optim.Adagrad(model.parameters(), lr=0.2),
        "automatic_memory_optimization": False,
    }
    if training_mode == "all entities":
        loop = LCWATrainingLoop(**loop_arguments)
    else:
        sampling = {"num_negs_per_pos": 16, "corruption_scheme": ("tail",)}
        loop = SLCWATrainingLoop(**loop_arguments, negative_sampler_kwargs=sampling)
    snapshots = SnapshotCallback(directory, float(request["seconds"]))
    with suppress(TrainingTimeoutError):
        loop.train(
            triples, num_epochs=10**6, batch_size=1024, callbacks=[snapshots], use_tqdm=False
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    train_complex(sys.argv[1], Path(sys.argv[2]))
