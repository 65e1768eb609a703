import heapq
import subprocess
from collections import Counter

import numpy as np
import pytest
from helpers import (
    ROOT,
    compute_numerical_gradient,
    load_bundled,
    make_graph,
    make_planted_partition,
    make_random_adjacency,
)
from numpy.testing import assert_allclose, assert_array_equal
from oracles import generate_random_bits, scale_to_bound
from scipy import sparse
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from graphmill import DeepWalk, InputError
from graphmill.data.embedding import Embedding
from graphmill.data.names import Names
from graphmill.kernels.simd import allocate_padded
from graphmill.methods.embedding.schedule import TrainingSchedule
from graphmill.methods.embedding.skipgram import allocate_buffers, train_on_walks
from graphmill.methods.embedding.targets import build_huffman_targets, build_noise_targets
from graphmill.methods.embedding.walker import WALK_END, RandomWalker

KEY = np.uint64(7)


def test_uniform_walks_match_numpy_reference():
    adjacency = make_random_adjacency(12, 0, directed=True) > 0
    adjacency[5] = False
    expected = np.full((12, 9), WALK_END)
    for walk in range(12):
        expected[walk, 0] = node = walk
        for step in range(1, 9):
            if len(choices := np.flatnonzero(adjacency[node])):
                node = choices[
                    scale_to_bound(generate_random_bits(KEY, walk * 9 + step), len(choices))
                ]
                expected[walk, step] = node
    walker = RandomWalker(sparse.csr_array(adjacency, dtype=float), 9, 1.0, 1.0)
    assert_array_equal(walker.sample_walks(np.arange(12), KEY), expected)


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.5, 3), (1000, 0.001), (0.001, 1)])
def test_walks_follow_weights_and_node2vec_bias(p, q):
    W = make_random_adjacency(10, 1)
    walks = RandomWalker(sparse.csr_array(W), 3, p, q).sample_walks(np.zeros(60_000, int), KEY)
    assert_allclose(np.bincount(walks[:, 1], minlength=10) / 60_000, W[0] / W[0].sum(), atol=0.01)
    for middle in np.flatnonzero(W[0]):
        transition_weights = W[middle] * np.where(
            np.arange(10) == 0, 1 / p, np.where(W[0] > 0, 1, 1 / q)
        )
        endpoints = walks[walks[:, 1] == middle, 2]
        assert_allclose(
            np.bincount(endpoints, minlength=10) / len(endpoints),
            transition_weights / transition_weights.sum(),
            atol=0.03,
        )


def get_huffman_path(node, parents):
    leaf_count, steps, parent_code = (len(parents) + 1) // 2, [], parents[node]
    while parent_code >= 0:
        steps.append((parent_code >> 1, parent_code & 1))
        parent_code = parents[leaf_count + (parent_code >> 1)]
    return steps


@pytest.mark.parametrize("seed", range(5))
def test_huffman_tree_is_optimal_prefix_code(seed):
    counts = np.random.default_rng(seed).zipf(1.6, 40)
    heap, optimal = sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged_count = heapq.heappop(heap) + heapq.heappop(heap)
        optimal += merged_count
        heapq.heappush(heap, merged_count)
    paths = [get_huffman_path(node, build_huffman_targets(counts).parents) for node in range(40)]
    assert sum(count * len(path) for count, path in zip(counts, paths, strict=True)) == optimal
    assert len(set(map(tuple, paths))) == 40


def test_noise_table_follows_three_quarter_power():
    counts = np.array([1, 16, 81, 0])
    samples = Counter(build_noise_targets(counts, 5).noise_table.tolist())
    assert_allclose(
        [samples[node] / 64 for node in range(4)], np.array([1, 8, 27, 0]) / 36, atol=0.02
    )


class Corpus:
    """A few walks, with a reference implementation of each center's context and targets."""

    node_count, dim, window = 12, 37, 4

    def __init__(self, negative, distinct=False):
        rng = np.random.default_rng(0)
        self.negative, counts = negative, rng.integers(1, 50, self.node_count)
        self.targets = (
            build_noise_targets(counts, negative) if negative else build_huffman_targets(counts)
        )
        self.initial_tables = rng.normal(0, 0.3, (2, self.node_count, self.dim)).astype("f4")
        self.walks = rng.integers(self.node_count, size=(3, 11)).astype("i4")
        if distinct:
            self.walks[:] = [rng.permutation(self.node_count)[:11] for _ in self.walks]
        self.walks[1, 6:], self.walks[2, 1:] = WALK_END, WALK_END

    def iter_examples(self):
        for index, padded in enumerate(self.walks):
            walk = padded[padded != WALK_END]
            for position, center in enumerate(walk if len(walk) > 1 else ()):
                bits = generate_random_bits(KEY, index * 11 + position)
                radius, noise = 1 + scale_to_bound(bits, self.window), self.targets.noise_table
                context = [n for i, n in enumerate(walk) if 0 < abs(i - position) <= radius]
                samples = [
                    noise[scale_to_bound(generate_random_bits(bits, i), len(noise))]
                    for i in range(self.negative)
                ]
                targets = [(center, 1), *((node, 0) for node in samples if node != center)]
                yield (
                    context,
                    *np.array(
                        targets if samples else get_huffman_path(center, self.targets.parents)
                    ).T,
                )

    def train(self, rate):
        tables = allocate_padded(2, self.node_count + 1, self.dim, multiple=32)
        tables[:, :-1, : self.dim] = self.initial_tables
        buffers = allocate_buffers(self.window, self.negative)
        train_on_walks(*tables, self.walks, self.targets, self.window, rate, KEY, buffers)
        assert not tables[:, -1].any() and not tables[:, :, self.dim :].any()
        return tables[:, :-1, : self.dim]


@pytest.mark.parametrize("negative", [0, 1])
def test_skip_gram_matches_word2vec_updates(negative):
    corpus = Corpus(negative, distinct=True)
    inputs, outputs = expected = corpus.initial_tables.astype(float)
    for context, rows, labels in corpus.iter_examples():
        for node in context:
            errors = 0.05 * (labels - expit(outputs[rows] @ inputs[node]))
            delta = errors @ outputs[rows]
            outputs[rows] += np.outer(errors, inputs[node])
            inputs[node] += delta
    assert_allclose(corpus.train(0.05), expected, atol=2e-5)


@pytest.mark.parametrize("negative", [0, 3, 11])
def test_skip_gram_follows_likelihood_gradient(negative):
    corpus = Corpus(negative)
    examples = list(corpus.iter_examples())

    def compute_log_likelihood(tables):
        return sum(
            log_expit((2 * labels - 1) * (tables[0][context] @ tables[1][rows].T)).sum()
            for context, rows, labels in examples
        )

    expected = compute_numerical_gradient(
        compute_log_likelihood, corpus.initial_tables.astype(float)
    )
    assert_allclose((corpus.train(5e-5) - corpus.initial_tables) / 5e-5, expected, atol=0.03)


def test_learning_rate_decay_matches_word2vec():
    settings = DeepWalk(walks_per_node=10).get_validated_params()
    rates = [
        training_round.compute_learning_rate(1, 40_000)
        for training_round in TrainingSchedule(100, 0, settings)
    ]
    # Four intervals of 10,000 steps, at 1, 0.75, 0.5 and 0.25.
    assert np.mean(rates) == pytest.approx(0.625, abs=0.015)
    assert max(rates) == 1 and rates == sorted(rates, reverse=True)


@pytest.mark.parametrize("scale", [1e-200, 0.001, 1000, 1e90])
def test_embedding_is_invariant_to_weight_scale(scale):
    model, W = DeepWalk(dim=8, walks_per_node=3, p=0.5), make_random_adjacency(30, 0)
    assert_array_equal(model.fit(W).embedding_, model.fit(W * scale).embedding_)


@pytest.mark.parametrize(
    "settings",
    [{"walk_length": 1}, *({"walk_length": 2, name: 3} for name in ("p", "q", "window"))],
)
def test_fit_raises_on_ineffective_parameter(settings):
    with pytest.raises(InputError, match="walk_length"):
        DeepWalk(**settings).fit(np.ones((3, 3)))


def test_two_dimensions_separate_karate_club():
    karate = load_bundled("karate")
    model = DeepWalk(dim=2, walk_length=18, window=3, random_state=1).fit(karate)
    clubs = karate.labels.get_by_id(np.arange(34))
    assert LogisticRegression().fit(model.embedding_, clubs).score(model.embedding_, clubs) > 0.9
    assert_array_equal(model.transform(["34"]), model.embedding_[33:])


@pytest.mark.slow
@pytest.mark.parametrize("negative", [0, 5])
def test_sharded_fit_separates_classes_for_any_thread_count(negative):
    graph, classes = make_planted_partition(1500, 9000, [1, 1, 1], 0.7)
    settings = {"dim": 32, "walks_per_node": 35, "window": 3, "negative": negative}
    single_threaded, multi_threaded = (
        DeepWalk(n_jobs=n, **settings).fit(graph).embedding_ for n in (1, 3)
    )
    assert single_threaded.tobytes() == multi_threaded.tobytes()
    assert cross_val_score(LogisticRegression(), single_threaded, classes).mean() > 0.95


@pytest.mark.parametrize("negative", [0, 5])
def test_fit_handles_degenerate_graphs(negative):
    model = DeepWalk(dim=4, negative=negative)
    model.fit(make_graph([[0, 1], [1, 2]], node_count=4, directed=True))
    assert model.unreached_.tolist() == [False, False, False, True]
    assert model.embedding_.any(axis=1).tolist() == [True, True, True, False]
    assert not model.fit(np.zeros((1, 1))).embedding_.any()
    assert np.isfinite(model.fit(np.ones((12, 12))).embedding_).all()


@pytest.mark.slow
def test_fit_does_not_diverge_on_star():
    star = make_graph([[0, leaf] for leaf in range(1, 700)])
    assert np.abs(DeepWalk().fit(star).embedding_).max() < 10


def test_fit_raises_on_divergence():
    with pytest.raises(InputError, match=r"diverged.*learning_rate=1000000"):
        DeepWalk(learning_rate=1e6).fit(load_bundled("karate"))


def test_embedding_is_saved_with_node_names(tmp_path):
    embedding = Embedding(Names(["a b", "a_b", "é"]), np.arange(6, dtype="f4").reshape(3, 2) / 4)
    embedding.save(tmp_path / "v.npz")
    assert Embedding.load(tmp_path / "v.npz").names.texts.tolist() == ["a b", "a_b", "é"]
    embedding.save_word2vec(tmp_path / "v.txt")
    assert (tmp_path / "v.txt").read_text("utf-8") == "3 2\na_b_ 0 0.25\na_b 0.5 0.75\né 1 1.25\n"
    Embedding(Names(["", "NA", "a\tb\n"]), np.ones((3, 1))).save_word2vec(tmp_path / "v.txt")
    assert (tmp_path / "v.txt").read_text("utf-8") == "3 1\n_ 1\nNA 1\na_b_ 1\n"


def test_gensim_loads_word2vec_output(tmp_path):
    python = ROOT / ".venv-peers" / "bin" / "python"
    if not python.exists():
        pytest.skip("needs gensim, which `make peers` installs")
    model = DeepWalk(dim=5, walks_per_node=2).fit(load_bundled("football"))
    model.named().save_word2vec(tmp_path / "v.txt")
    program = (
        "from gensim.models import KeyedVectors\n"
        "print(*KeyedVectors.load_word2vec_format('v.txt')['Iowa'])"
    )
    loaded = subprocess.check_output([python, "-c", program], cwd=tmp_path, text=True).split()
    assert_allclose(np.array(loaded, float), model.transform(["Iowa"])[0], rtol=1e-6)
