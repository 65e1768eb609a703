import numpy as np
import pytest
from helpers import compute_numerical_gradient, load_bundled
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

from graphmill import InputError, Triples
from graphmill.core.threads import WorkerPool
from graphmill.data.triples import add_inverse_triples
from graphmill.estimators.knowledge import ComplEx
from graphmill.evaluation.ranking import compute_rank_metrics
from graphmill.methods.knowledge_graph import bilinear, checkpoint, sampled_softmax
from graphmill.methods.knowledge_graph.complex import ComplexProduct
from graphmill.methods.knowledge_graph.negatives import (
    NegativeSampler,
    compute_inclusion_probabilities,
)

ENTITY_COUNT, RELATION_COUNT, DIM = 9, 2, 6
TRIPLE_IDS = np.random.default_rng(0).integers(
    [ENTITY_COUNT, RELATION_COUNT, ENTITY_COUNT], size=(14, 3), dtype="i4"
)
TRIPLE_IDS[0] = 8, 1, 8
EXAMPLES = add_inverse_triples(TRIPLE_IDS, RELATION_COUNT)


def compute_objective(table, reg, relation_weight, weights):
    """Return the papers' loss. `weights[e]` is e's importance weight; head and tail get 1."""
    z = table[:, ::2] + 1j * table[:, 1::2]
    entities, relations, total = z[:ENTITY_COUNT], z[ENTITY_COUNT:], 0.0
    for h, r, t in EXAMPLES:
        scores = (entities[h] * relations[r] * entities.conj()).real.sum(axis=1)
        counts = weights.copy()
        counts[[h, t]] = 1
        total += logsumexp(scores, b=counts) - scores[t]
        scores = (entities[h] * relations * entities[t].conj()).real.sum(axis=1)
        total += relation_weight * (logsumexp(scores) - scores[r])
        total += reg * (np.abs([entities[h], relations[r], entities[t]]) ** 3).sum()
    return total


@pytest.fixture
def exact_resampling(monkeypatch):
    """Systematic sampling is off by at most one draw for each negative."""
    monkeypatch.setattr(sampled_softmax, "RESAMPLED_PER_QUERY", 200_000)


@pytest.mark.slow
@pytest.mark.usefixtures("exact_resampling")
@pytest.mark.parametrize(("chunk_size", "relation_weight"), [(512, 0.0), (5, 0.7)])
def test_train_batch_matches_finite_differences(chunk_size, relation_weight, monkeypatch):
    monkeypatch.setattr(bilinear, "QUERIES_PER_CHUNK", chunk_size)
    triples = Triples.from_data(TRIPLE_IDS)
    model = ComplEx(dim=DIM, reg=0.2, negatives=4, relation_weight=relation_weight)
    trainer = bilinear.BilinearTrainer(
        ComplexProduct(), model.resolve_settings(triples), 0, triples
    )
    trainer.table *= 8
    # A large accumulator reduces Adagrad to SGD, here with the learning rate 1 / 10,000.
    trainer.state["squared_gradients"][:] = 1e8
    before, negative_ids = trainer.table[:, :DIM].astype(float), np.array([7, 0, 3, 8], "i4")
    weights = np.zeros(ENTITY_COUNT)
    weights[negative_ids] = np.exp(
        -NegativeSampler(EXAMPLES[:, 2], ENTITY_COUNT, 4).log_probabilities[negative_ids]
    )
    for sampled, sample in zip(
        trainer.softmaxes, (negative_ids, np.arange(2 * RELATION_COUNT)), strict=False
    ):
        sampled.set_negatives(sample)
    with WorkerPool(2) as workers:
        loss = trainer.train_batch(np.arange(len(EXAMPLES)), 1.0, np.random.default_rng(0), workers)
    assert loss == pytest.approx(compute_objective(before, 0, relation_weight, weights), rel=1e-5)
    expected = compute_numerical_gradient(
        lambda t: compute_objective(t, 0.2, relation_weight, weights), before
    )
    assert_allclose((before - trainer.table[:, :DIM]) * 1e4, expected, atol=5e-3)
    assert not trainer.table[:, DIM:].any()


@pytest.mark.slow
@pytest.mark.usefixtures("exact_resampling")
def test_fit_on_small_data_matches_full_softmax_adagrad():
    model = ComplEx(dim=DIM, epochs=4).fit(TRIPLE_IDS)
    settings = model.resolve_settings(model.triples_)
    initial_table = np.random.default_rng([0, 0]).standard_normal(
        (ENTITY_COUNT + 2 * RELATION_COUNT, 16), "f4"
    )
    table, squared_gradients = 0.1 * initial_table[:, :DIM].astype(float), 0

    def compute_loss(point):
        return compute_objective(
            point, settings.reg, settings.relation_weight, np.ones(ENTITY_COUNT)
        )

    for rate_factor in (1, 0.625 / 0.7, 0.375 / 0.7, 0.125 / 0.7):
        gradient = compute_numerical_gradient(compute_loss, table)
        squared_gradients += gradient**2
        table -= (
            settings.learning_rate * rate_factor * gradient / np.sqrt(squared_gradients + 1e-10)
        )
    embeddings = [model.entity_embedding_, model.relation_embedding_, model.reverse_embedding_]
    assert_allclose(np.concatenate(embeddings), table, atol=1e-3)
    entities, relations = (vectors.view(np.complex64) for vectors in embeddings[:2])
    products = (
        entities[TRIPLE_IDS[:, 0]] * relations[TRIPLE_IDS[:, 1]] * entities[TRIPLE_IDS[:, 2]].conj()
    )
    assert_allclose(model.score_triples(TRIPLE_IDS), products.real.sum(axis=1), atol=1e-6)


def make_softmax_problem(query_count):
    """Return queries with answer 0, exact rows, a 50-row softmax, its table and probabilities."""
    rng = np.random.default_rng(0)
    table = rng.standard_normal((50, 16), "f4")
    queries = np.repeat(rng.standard_normal((1, 16), "f4") / 2, query_count, axis=0)
    sampled = sampled_softmax.SampledSoftmax(table, 0, 50, np.arange(50), 50)
    sampled.set_negatives(rng.permutation(50))
    exact_rows = np.full((query_count, 5), -1, "i4")
    exact_rows[:, 0] = 0
    return queries, exact_rows, sampled, table, softmax(table @ queries[0])


def test_resampled_gradients_are_unbiased():
    queries, exact_rows, sampled, table, expected = make_softmax_problem(2000)
    exact_rows[:, 1:3] = 7, 30
    loss, gradients = sampled.differentiate(queries, exact_rows, np.arange(0.5, 2000) / 2000)
    assert loss / 2000 == pytest.approx(-np.log(expected[0]), rel=1e-5)
    expected[0] -= 1
    used_mask = gradients.rows >= 0
    assert_allclose(
        np.bincount(gradients.rows[used_mask], gradients.score_gradients[used_mask], 50) / 2000,
        expected,
        atol=1e-4,
    )
    assert_allclose(gradients.query_gradients.mean(axis=0), expected @ table, atol=1e-3)


def test_sampled_softmax_retains_hardest_negatives():
    queries, exact_rows, sampled, _, probabilities = make_softmax_problem(1)
    for uniform in np.random.default_rng(0).random((20, 1)):
        loss, _ = sampled.differentiate(queries, exact_rows, uniform)
        assert loss == pytest.approx(-np.log(probabilities[0]), rel=1e-5)
    assert set(exact_rows[0, 2:]) == set(1 + np.argsort(-probabilities[1:])[:3])


def test_inclusion_probabilities_are_proportional_and_capped():
    assert_allclose(
        compute_inclusion_probabilities(np.array([1, 100, 2, 1]), 2), [0.25, 1, 0.5, 0.25]
    )
    assert_allclose(compute_inclusion_probabilities(np.array([1, 100, 2, 1]), 9), 1)


def test_negative_samples_are_unique_and_match_probabilities():
    rng = np.random.default_rng(0)
    sampler = NegativeSampler(np.minimum(rng.zipf(1.5, 1000), 39), 40, 10)
    samples = np.array(
        [negative_ids for _ in range(40) for negative_ids in sampler.draw_samples(100, rng)]
    )
    assert (np.diff(np.sort(samples)) > 0).all()
    assert_allclose(
        np.bincount(samples.ravel()) / 4000, np.exp(sampler.log_probabilities), atol=0.03
    )


def test_saved_model_is_independent_of_thread_count(tmp_path):
    triple_ids = np.random.default_rng(0).integers([900, 5, 900], size=(6000, 3))
    for n_jobs in (1, 3):
        model = ComplEx(dim=20, epochs=2, batch_size=2000, relation_weight=1, n_jobs=n_jobs)
        model.fit(triple_ids).save(tmp_path / f"{n_jobs}")
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_resumed_fit_equals_uninterrupted_fit(tmp_path, monkeypatch):
    data, path, epochs_run = load_bundled("nations"), tmp_path / "checkpoint", []
    uninterrupted, run_epoch = (
        ComplEx(dim=10, epochs=8).fit(data),
        bilinear.BilinearTrainer.run_epoch,
    )

    def run_or_interrupt(trainer, epoch, workers):
        epochs_run.append(epoch)
        if len(epochs_run) == 7:
            raise KeyboardInterrupt
        return run_epoch(trainer, epoch, workers)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(bilinear.BilinearTrainer, "run_epoch", run_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        ComplEx(dim=10, epochs=8).fit(data, checkpoint=path)
    resumed = ComplEx(dim=10, epochs=8).fit(data, checkpoint=path)
    assert epochs_run == [*range(1, 8), 7, 8]
    assert_array_equal(resumed.entity_embedding_, uninterrupted.entity_embedding_)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "min_mrr"), [("kinships", 0.85), ("umls", 0.92)])
def test_defaults_reach_published_mrr(name, min_mrr):
    model = ComplEx(n_jobs=1).fit(load_bundled(name))
    assert compute_rank_metrics(model.rank_triples().filtered)["mrr"] > min_mrr


@pytest.mark.parametrize(
    "triple_ids", [[[0, 0, 0]], [[h, 0, t] for h in range(5) for t in range(5)]]
)
def test_fit_is_finite_without_negative_triples(triple_ids):
    assert np.isfinite(ComplEx(epochs=3, batch_size=1025).fit(triple_ids).entity_embedding_).all()


def test_fit_raises_on_odd_dim_and_on_divergence():
    with pytest.raises(InputError, match="dim=5"):
        ComplEx(dim=5).fit(TRIPLE_IDS)
    with pytest.raises(InputError, match=r"ComplEx diverged.*learning_rate"):
        ComplEx(learning_rate=1e9).fit(TRIPLE_IDS)
