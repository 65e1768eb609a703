"""Run a peer library, in the peers' environment: python peers.py CASE REQUEST.npz RESPONSE.npz"""

import logging
import sys
import time
import warnings
from typing import Any

import numpy as np

THREADS, BATCH_SIZE = 2, 4832  # the TransE paper's hundred batches an epoch on FB15k


def run_gensim(walks: np.ndarray, negative: int) -> dict[str, Any]:
    from gensim.models import Word2Vec

    names = np.arange(walks.max() + 1).astype(str).astype(object)
    sentences = names[walks].tolist()
    model = Word2Vec(
        vector_size=128, window=10, sg=1, hs=int(not negative), negative=int(negative), sample=0,
        min_count=0, workers=THREADS,
    )  # fmt: skip
    model.build_vocab(sentences)
    start = time.perf_counter()
    model.train(sentences, total_examples=len(sentences), epochs=1)
    return {"seconds": time.perf_counter() - start, "vectors": model.wv[list(names)]}


def run_torchkge(train: np.ndarray, test: np.ndarray, dim: int, epochs: int) -> dict[str, Any]:
    import pandas as pd
    import torch
    from torchkge import KnowledgeGraph, LinkPredictionEvaluator, MarginLoss, TransEModel
    from torchkge.sampling import UniformNegativeSampler
    from torchkge.utils import DataLoader

    torch.set_num_threads(THREADS)
    triples = np.random.default_rng(0).permutation(train)
    entity_count, relation_count = int(train[:, ::2].max()) + 1, int(train[:, 1].max()) + 1
    ids = {
        "ent2ix": {i: i for i in range(entity_count)},
        "rel2ix": {i: i for i in range(relation_count)},
    }
    graph, held_out = (
        KnowledgeGraph(pd.DataFrame(f, columns=["from", "rel", "to"]), **ids)
        for f in (triples, test)
    )
    model, loss = TransEModel(int(dim), entity_count, relation_count, "L1"), MarginLoss(1.0)
    optimizer, sampler = torch.optim.SGD(model.parameters(), lr=0.01), UniformNegativeSampler(graph)
    start = time.perf_counter()
    for _ in range(epochs):
        for heads, tails, relations in DataLoader(graph, batch_size=BATCH_SIZE):
            optimizer.zero_grad()
            loss(
                *model(heads, tails, relations, *sampler.corrupt_batch(heads, tails, relations))
            ).backward()
            optimizer.step()
        model.normalize_parameters()
    training_end = time.perf_counter()
    with torch.no_grad():
        LinkPredictionEvaluator(model, held_out).evaluate(b_size=8, verbose=False)
    embeddings = {
        "entities": model.ent_emb.weight.detach(),
        "relations": model.rel_emb.weight.detach(),
    }
    return {
        "seconds": training_end - start,
        "ranking": time.perf_counter() - training_end,
    } | embeddings


def run_pykeen(train: np.ndarray, test: np.ndarray, dim: int, epochs: int) -> dict[str, Any]:
    import torch
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.losses import MarginRankingLoss
    from pykeen.models import TransE
    from pykeen.training import SLCWATrainingLoop
    from pykeen.triples import CoreTriplesFactory

    torch.set_num_threads(THREADS)
    triples = CoreTriplesFactory.create(torch.as_tensor(train, dtype=torch.long))
    loss = MarginRankingLoss(1.0, reduction="sum")
    model = TransE(
        triples_factory=triples,
        embedding_dim=int(dim),
        scoring_fct_norm=1,
        loss=loss,
        random_seed=0,
    )
    loop = SLCWATrainingLoop(
        model=model, triples_factory=triples, optimizer=torch.optim.SGD(model.parameters(), lr=0.01)
    )
    start = time.perf_counter()
    loop.train(triples, num_epochs=int(epochs), batch_size=BATCH_SIZE, use_tqdm=False)
    training_end = time.perf_counter()
    RankBasedEvaluator().evaluate(
        model, torch.as_tensor(test, dtype=torch.long), batch_size=8, use_tqdm=False,
        additional_filter_triples=[triples.mapped_triples],
    )  # fmt: skip
    embeddings = {
        "entities": model.entity_representations[0]().detach(),
        "relations": model.relation_representations[0]().detach(),
    }
    return {
        "seconds": training_end - start,
        "ranking": time.perf_counter() - training_end,
    } | embeddings


def run_rescal(train: np.ndarray, entities: int, iterations: int) -> dict[str, Any]:
    from scipy import sparse

    np.float = float  # rescal.py predates NumPy 1.24
    from rescal.rescal import als

    parts = (train[train[:, 1] == relation] for relation in range(train[:, 1].max() + 1))
    shape = int(entities), int(entities)
    slices = [sparse.csr_matrix((np.ones(len(p)), (p[:, 0], p[:, 2])), shape=shape) for p in parts]
    factors, cores, *_, seconds = als(
        slices,
        100,
        init="nvecs",
        lambda_A=10,
        lambda_R=10,
        maxIter=int(iterations),
        compute_fit=False,
    )
    return {"seconds": np.min(seconds), "entities": factors, "relations": np.array(cores)}


def run_powerlaw(degrees: np.ndarray) -> dict[str, Any]:
    from powerlaw import Fit

    start = time.perf_counter()
    fit = Fit(degrees, discrete=True, verbose=False).power_law
    return {"seconds": time.perf_counter() - start, "alpha": fit.alpha, "start": fit.xmin}


def run_networkit(endpoints: np.ndarray, node_count: int, source_count: int) -> dict[str, Any]:
    import networkit as nk

    nk.setNumberOfThreads(THREADS)
    graph = nk.Graph(int(node_count))
    graph.addEdges(tuple(np.ascontiguousarray(endpoints, np.uint64)))
    constructors = [
        lambda: nk.centrality.PageRank(graph),
        lambda: nk.centrality.CoreDecomposition(graph),
        lambda: nk.centrality.LocalClusteringCoefficient(graph, turbo=True),
        lambda: nk.centrality.EstimateBetweenness(graph, int(source_count), parallel=True),
        lambda: nk.community.PLM(graph, refine=True),
    ]
    seconds = []
    for construct in constructors:
        start = time.perf_counter()
        algorithm = construct().run()
        seconds.append(time.perf_counter() - start)
    modularity = nk.community.Modularity().getQuality(algorithm.getPartition(), graph)
    return {"seconds": seconds, "modularity": modularity}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    case, request, response = sys.argv[1:]
    np.savez(response, **globals()[f"run_{case}"](**np.load(request)))
