"""PyTorch Geometric's GCN, run in the peers' environment: python gcn_peer.py REQUEST THREADS

It prints the test nodes' probabilities at the best validation epoch, and the time up to that epoch.
The epochs after it, which only show that it was the best, are not counted.
"""

import json
import sys
import time

import numpy as np
import torch
from torch.nn import functional
from torch_geometric.nn import GCNConv

HIDDEN_SIZE, DROPOUT, LEARNING_RATE = 64, 0.5, 0.01
MAX_EPOCHS, EARLY_STOPPING_EPOCHS = 1000, 100
MIN_VOCABULARY_SIZE = 100


def compute_validation_score(logits: torch.Tensor, classes: torch.Tensor) -> float:
    """Return the ROC AUC for two classes, and otherwise the accuracy."""
    if logits.shape[1] > 2:
        return float((logits.argmax(dim=1) == classes).float().mean())
    margins = logits[:, 1] - logits[:, 0]
    return float((margins[classes == 1, None] > margins[classes == 0]).float().mean())  # the AUC


def main(request: str, threads: str) -> None:
    torch.set_num_threads(int(threads))
    torch.manual_seed(0)
    tensors = {name: torch.as_tensor(array) for name, array in np.load(request).items()}
    features, classes, edges = tensors["features"], tensors["classes"], tensors["edges"].long()
    train, validation, test = (tensors[part].long() for part in ("train", "validation", "test"))
    is_bag_of_words = features.shape[1] >= MIN_VOCABULARY_SIZE
    if is_bag_of_words:
        features = functional.normalize(features, p=1)
    else:
        features = (features - features.mean(dim=0)) / features.std(dim=0).clamp(min=1e-9)
    # A sparse matrix is PyTorch Geometric's quickest form of a graph on a CPU.
    matrix = torch.sparse_coo_tensor(edges, torch.ones(edges.shape[1]), (len(classes),) * 2)
    matrix = matrix.coalesce().to_sparse_csr()
    first_layer = GCNConv(features.shape[1], HIDDEN_SIZE, cached=True)
    second_layer = GCNConv(HIDDEN_SIZE, int(classes.max()) + 1, cached=True)
    parameters = [*first_layer.parameters(), *second_layer.parameters()]
    optimizer = torch.optim.Adam(
        parameters, LEARNING_RATE, weight_decay=5e-4 if is_bag_of_words else 0
    )

    def compute_logits(training: bool) -> torch.Tensor:
        inputs = functional.dropout(features, DROPOUT, training and is_bag_of_words)
        hidden = functional.dropout(first_layer(inputs, matrix).relu(), DROPOUT, training)
        return second_layer(hidden, matrix)

    start, best_score, best_epoch = time.perf_counter(), -1.0, 0
    for epoch in range(MAX_EPOCHS):
        optimizer.zero_grad()
        functional.cross_entropy(compute_logits(True)[train], classes[train]).backward()
        optimizer.step()
        with torch.no_grad():
            logits = compute_logits(False)
        score = compute_validation_score(logits[validation], classes[validation])
        if score > best_score:
            best_score, best_epoch, seconds = score, epoch, time.perf_counter() - start
            probabilities = logits[test].softmax(dim=1)
        if epoch - best_epoch >= EARLY_STOPPING_EPOCHS:
            break
    print(json.dumps({"seconds": seconds, "probabilities": probabilities.tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
